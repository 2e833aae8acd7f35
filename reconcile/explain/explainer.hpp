#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reconcile/explain/matcher.hpp"
#include "reconcile/explain/normalise.hpp"
#include "reconcile/explain/signatures.hpp"
#include "reconcile/explain/tracker.hpp"

namespace reconcile {

struct Explanation {
  Finding finding;
  io::Strings files; // Those that show it.
};

// Reads logs of any length in constant memory, and says which known causes they show.
class Explainer {
 public:
  explicit Explainer(Signatures signatures);

  void feed(std::string_view text);
  // What follows is another log: it neither continues this one nor ends its troubles. Only a wait
  // ends, where the names show that another file is a later part of the same log.
  void end_log(const std::string& file = {});

  // Drops the logs that have ended. Far cheaper than making a new Explainer.
  void forget();

  // Of the logs that have ended: the deepest cause first, each once.
  std::vector<Explanation> explanations() const;
  Findings findings() const;

 private:
  // It still stood at the end of these logs.
  struct Settled {
    Sighting sighting;
    io::Strings files;
  };

  void scan(bool at_end);
  void settle(std::size_t signature, Sighting sighting, const std::string& file);
  void drop_earlier_waits();
  bool is_hidden(std::size_t signature, const Facts& facts) const;
  std::vector<Explanation> explanations_by(std::size_t signature) const;

  Signatures signatures_;
  Matcher matcher_;
  Normaliser normaliser_;
  Tracker tracker_;
  std::string unscanned_;
  std::vector<std::vector<Settled>> settled_;     // Of each signature.
  std::map<std::string, std::string> last_parts_; // Of each log that comes in parts.
};

// What a sighting says, without its subject.
std::string statement_of(const Signature& signature, const Sighting& sighting);

// One finding for sightings with the same statement.
Finding word_finding(const Signature& signature, const std::vector<Sighting>& sightings);

} // namespace reconcile
