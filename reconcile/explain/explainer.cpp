#include "reconcile/explain/explainer.hpp"

#include <algorithm>

#include "reconcile/explain/wording.hpp"

namespace reconcile {
namespace {

// Of one cause in one log. The latest are kept, since the earlier may have passed.
constexpr std::size_t most_sightings = 50;

bool contradict(const Facts& a, const Facts& b) {
  return std::ranges::any_of(a, [&](const Facts::value_type& fact) {
    const auto other = b.find(fact.first);
    return other != b.end() && other->second != fact.second;
  });
}

Facts with_clues(Facts facts, const Facts& clues) {
  facts.insert(clues.begin(), clues.end());
  return facts;
}

// Findings that say the same become one, about all their subjects.
void merge_into(Findings& findings, Finding finding) {
  const auto same = std::ranges::find_if(findings, [&](const Finding& earlier) {
    return earlier.id == finding.id && earlier.message == finding.message &&
           earlier.fix == finding.fix;
  });
  if (same == findings.end()) {
    findings.push_back(std::move(finding));
  } else if (same->subject.empty() && !finding.subject.empty()) {
    *same = std::move(finding);
  } else if (!finding.subject.empty() &&
             !io::contains(", " + same->subject + ", ", ", " + finding.subject + ", ")) {
    same->subject += ", " + finding.subject;
  }
}

} // namespace

Explainer::Explainer(Signatures signatures)
    : signatures_(std::move(signatures)), matcher_(signatures_.patterns),
      trails_(signatures_.all.size()) {}

void Explainer::feed(std::string_view text) {
  normaliser_.feed(text, unscanned_);
  scan(false);
}

void Explainer::end_log() {
  std::exchange(normaliser_, {}).finish(unscanned_);
  unscanned_ += ' '; // A pattern may ask for the end of a word.
  scan(true);
  for (std::size_t i = 0; i < trails_.size(); ++i) {
    for (auto& sighting : std::exchange(trails_[i].open, {})) {
      if (sighting.count >= signatures_.all[i].repeats)
        trails_[i].settled.push_back(std::move(sighting));
    }
    trails_[i].clues.clear();
  }
}

void Explainer::forget() { trails_.assign(trails_.size(), {}); }

void Explainer::scan(bool at_end) {
  using enum Use::Role;
  matcher_.consume(unscanned_, at_end, [this](const std::vector<Match>& matches) {
    for (const auto role : {ended_by, forget_at, clue, match}) {
      for (const auto& each : matches) {
        for (const Use& use : signatures_.uses[each.pattern]) {
          if (use.role == role) act(use, each);
        }
      }
    }
  });
}

void Explainer::act(const Use& use, const Match& match) {
  const Signature& signature = signatures_.all[use.signature];
  auto& [clues, open, settled] = trails_[use.signature];
  switch (use.role) {
    case Use::Role::ended_by:
      std::erase_if(open, [&](const Sighting& sighting) {
        return std::ranges::includes(sighting.facts, match.facts) &&
               !contradict(sighting.facts, with_clues(match.facts, clues));
      });
      return;
    case Use::Role::forget_at: clues.clear(); return;
    case Use::Role::clue:
      for (const auto& [name, value] : match.facts) clues[name] = value;
      return;
    case Use::Role::match: break;
  }
  Facts facts = with_clues(match.facts, clues);
  if (signature.derive != nullptr) signature.derive(facts);
  if (!signature.accepts(facts)) return;
  if (const auto seen = std::ranges::find(open, facts, &Sighting::facts); seen != open.end()) {
    ++seen->count;
    seen->evidence = match.text;
    return;
  }
  if (signature.keeps_only_latest) open.clear();
  if (open.size() == most_sightings) open.erase(open.begin());
  open.push_back({std::move(facts), match.text, 1});
}

bool Explainer::is_hidden(std::size_t signature, const Sighting& sighting) const {
  const auto tells_more = [&](const Sighting& other) {
    return other.facts.size() > sighting.facts.size() &&
           std::ranges::includes(other.facts, sighting.facts);
  };
  const auto agrees = [&](const Sighting& other) {
    return !contradict(other.facts, sighting.facts);
  };
  if (std::ranges::any_of(trails_[signature].settled, tells_more)) return true;
  for (std::size_t i = 0; i < trails_.size(); ++i) {
    const bool hides =
        std::ranges::count(signatures_.all[signature].hidden_by, signatures_.all[i].name) > 0;
    if (hides && std::ranges::any_of(trails_[i].settled, agrees)) return true;
  }
  return false;
}

Findings Explainer::findings() const {
  Findings findings;
  for (std::size_t i = 0; i < trails_.size(); ++i) {
    for (const auto& sighting : trails_[i].settled) {
      if (is_hidden(i, sighting)) continue;
      merge_into(findings, word_finding(signatures_.all[i], sighting.facts, sighting.evidence));
    }
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

} // namespace reconcile
