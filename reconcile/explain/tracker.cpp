#include "reconcile/explain/tracker.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

// Of one cause in one log. The latest are kept, since the earlier may have passed.
constexpr std::size_t most_sightings = 50;
// How far a message may go on beyond its line, as it does when a terminal has wrapped it.
constexpr std::size_t message_reach = 400;

// The match with the rest of its line. Where no end of line is in sight, pasting has joined lines.
std::string_view whole_line(const Match& match, std::string_view text) {
  constexpr std::size_t usual_length = 300;
  const std::size_t size = match.text.size();
  std::size_t end = text.find('\n', size - 1);
  if (end == std::string_view::npos) end = std::max(size, text.rfind(' ', usual_length) + 1);
  // After its own error, Fleet goes on to the content of changed objects.
  return text.substr(0, std::min(end, text.substr(0, end).find("]; ", size)));
}

// Whether `news` is about all that it names in `old`. A revision speaks for the earlier ones too.
bool speaks_for(const Facts& news, const Facts& old) {
  return std::ranges::all_of(news, [&](const Facts::value_type& fact) {
    const auto other = old.find(fact.first);
    if (fact.first == std::string_view("revision"))
      return other == old.end() ||
             io::parse_integer(other->second) <= io::parse_integer(fact.second);
    return other != old.end() && other->second == fact.second;
  });
}

} // namespace

Tracker::Tracker(const Signatures& signatures)
    : signatures_(&signatures), clues_(signatures.contexts.size()), trails_(signatures.all.size()) {
}

void Tracker::take(const Hit& hit) {
  using enum Use::Role;
  for (const auto role : {forget_at, ended_by, clue, match}) {
    for (const Match& each : hit.matches) {
      for (const Use& use : signatures_->uses[each.pattern]) {
        if (use.role != role) continue;
        switch (role) {
          case forget_at: clues_[use.target].facts.clear(); break;
          case ended_by: withdraw(use.target, each, hit.place); break;
          case clue: note(use.target, each, hit.place); break;
          case match: sight(use.target, each, hit); break;
        }
      }
    }
  }
}

std::vector<std::vector<Sighting>> Tracker::end_log() {
  std::vector<std::vector<Sighting>> standing;
  for (std::size_t i = 0; i < trails_.size(); ++i) {
    keep_newest(i);
    standing.push_back(std::exchange(trails_[i].open, {}));
  }
  for (auto& clues : clues_) clues.facts.clear();
  return standing;
}

const Facts& Tracker::clues_at(std::size_t context, const Place& place) {
  Clues& clues = clues_[context];
  const auto& reach = signatures_->contexts[context].reach;
  if (reach && !clues.place.reaches(place, *reach)) clues.facts.clear();
  return clues.facts;
}

void Tracker::note(std::size_t context, const Match& match, const Place& place) {
  const Facts& known = clues_at(context, place);
  const auto is_another = [&](const Facts::value_type& fact) {
    const auto old = known.find(fact.first);
    return old != known.end() && old->second != fact.second &&
           std::ranges::count(signatures_->identity, fact.first) > 0;
  };
  if (std::ranges::any_of(match.facts, is_another)) clues_[context].facts.clear();
  clues_[context].place = place;
  for (const auto& [name, value] : match.facts) clues_[context].facts[name] = value;
}

void Tracker::sight(std::size_t signature, const Match& match, const Hit& hit) {
  const Signature& rules = signatures_->all[signature];
  Facts facts = match.facts;
  for (const std::size_t context : rules.contexts) {
    const Facts& clues = clues_at(context, hit.place);
    facts.insert(clues.begin(), clues.end());
  }
  if (rules.derive != nullptr) rules.derive(facts);
  if (!rules.accepts(facts)) return;
  for (const std::size_t vaguer : rules.replaces) {
    if (trails_[vaguer].place.reaches(hit.place, message_reach)) trails_[vaguer].newest.reset();
  }
  keep_newest(signature);
  trails_[signature].place = hit.place;
  trails_[signature].newest = {
      std::move(facts), rules.quotes_line ? std::string(whole_line(match, hit.text)) : match.text};
}

void Tracker::keep_newest(std::size_t signature) {
  auto& [open, newest, place] = trails_[signature];
  if (!newest) return;
  if (const auto seen = std::ranges::find(open, newest->facts, &Sighting::facts);
      seen != open.end()) {
    ++seen->count;
    seen->evidence = std::move(newest->evidence);
  } else {
    if (signatures_->all[signature].keeps_only_latest) open.clear();
    if (open.size() == most_sightings) open.erase(open.begin());
    open.push_back(std::move(*newest));
  }
  newest.reset();
}

void Tracker::withdraw(std::size_t signature, const Match& match, const Place& place) {
  keep_newest(signature);
  std::erase_if(trails_[signature].open, [&](const Sighting& sighting) {
    return speaks_for(match.facts, sighting.facts) &&
           !is_about_another(sighting, match, signatures_->all[signature], place);
  });
}

// Whether the log is now at another pod or release than the sighting's.
bool Tracker::is_about_another(const Sighting& sighting, const Match& match,
                               const Signature& signature, const Place& place) {
  return std::ranges::any_of(signatures_->identity, [&](const std::string& name) {
    const auto then = sighting.facts.find(name);
    if (then == sighting.facts.end() || match.facts.contains(name)) return false;
    for (const std::size_t context : signature.contexts) {
      const Facts& clues = clues_at(context, place);
      if (const auto now = clues.find(name); now != clues.end()) return now->second != then->second;
    }
    return false;
  });
}

} // namespace reconcile
