#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/explain/matcher.hpp"
#include "reconcile/explain/signatures.hpp"

namespace reconcile {

struct Sighting {
  Facts facts;
  std::string evidence;
  std::size_t count = 1;
};

// Follows one log from hit to hit: what it has said so far, and which of its troubles still stand.
class Tracker {
 public:
  explicit Tracker(const Signatures& signatures);

  void take(const Hit& hit);
  // What still stands, for each signature. The next hit is of another log.
  std::vector<std::vector<Sighting>> end_log();

 private:
  struct Clues {
    Facts facts;
    Place place; // Of the latest.
  };

  struct Trail {
    std::vector<Sighting> open;
    // The newest is kept apart, since the rest of its message may name a better cause.
    std::optional<Sighting> newest;
    Place place;
  };

  const Facts& clues_at(std::size_t context, const Place& place);
  void note(std::size_t context, const Match& match, const Place& place);
  void sight(std::size_t signature, const Match& match, const Hit& hit);
  void withdraw(std::size_t signature, const Match& match, const Place& place);
  bool is_about_another(const Sighting& sighting, const Match& match, const Signature& signature,
                        const Place& place);
  void keep_newest(std::size_t signature);

  const Signatures* signatures_;
  std::vector<Clues> clues_;
  std::vector<Trail> trails_;
};

} // namespace reconcile
