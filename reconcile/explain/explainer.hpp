#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "reconcile/explain/matcher.hpp"
#include "reconcile/explain/normalise.hpp"
#include "reconcile/explain/signatures.hpp"

namespace reconcile {

// Reads logs of any length in constant memory, and says which known causes they show.
class Explainer {
 public:
  explicit Explainer(Signatures signatures);

  void feed(std::string_view text);
  // What follows is another log: it neither continues this one nor ends its troubles.
  void end_log();

  // Drops the logs that have ended. Far cheaper than making a new Explainer.
  void forget();

  // Of the logs that have ended: the deepest cause first, each once.
  Findings findings() const;

 private:
  struct Sighting {
    Facts facts;
    std::string evidence;
    std::size_t count = 0;
  };

  // All that is known of one signature.
  struct Trail {
    Facts clues;
    std::vector<Sighting> open;    // In this log, so far.
    std::vector<Sighting> settled; // Still so at the end of their log.
  };

  void scan(bool at_end);
  void act(const Use& use, const Match& match);
  bool is_hidden(std::size_t signature, const Sighting& sighting) const;

  Signatures signatures_;
  Matcher matcher_;
  Normaliser normaliser_;
  std::string unscanned_;
  std::vector<Trail> trails_;
};

} // namespace reconcile
