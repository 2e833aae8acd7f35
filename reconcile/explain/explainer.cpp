#include "reconcile/explain/explainer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "reconcile/explain/input.hpp"

namespace reconcile {
namespace {

// Of one cause, over all logs.
constexpr std::size_t most_settled = 200;

bool contradict(const Facts& a, const Facts& b) {
  return std::ranges::any_of(a, [&](const Facts::value_type& fact) {
    const auto other = b.find(fact.first);
    return other != b.end() && other->second != fact.second;
  });
}

void add_once(io::Strings& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

} // namespace

Explainer::Explainer(Signatures signatures)
    : signatures_(std::move(signatures)), matcher_(signatures_.patterns), tracker_(signatures_),
      settled_(signatures_.all.size()) {}

void Explainer::feed(std::string_view text) {
  normaliser_.feed(text, unscanned_);
  scan(false);
}

void Explainer::end_log(const std::string& file) {
  std::exchange(normaliser_, {}).finish(unscanned_);
  unscanned_ += '\n'; // A pattern may ask for the end of a word or a line.
  scan(true);
  auto standing = tracker_.end_log();
  for (std::size_t i = 0; i < standing.size(); ++i) {
    for (auto& sighting : standing[i]) settle(i, std::move(sighting), file);
  }
  const LogPart part = part_of_log(file);
  last_parts_[part.log] = std::max(last_parts_[part.log], part.order);
  drop_earlier_waits();
}

void Explainer::forget() {
  settled_.assign(settled_.size(), {});
  last_parts_.clear();
}

void Explainer::scan(bool at_end) {
  matcher_.consume(unscanned_, at_end, [this](const Hit& hit) { tracker_.take(hit); });
}

void Explainer::settle(std::size_t signature, Sighting sighting, const std::string& file) {
  auto& all = settled_[signature];
  const auto same = std::ranges::find_if(
      all, [&](const Settled& each) { return each.sighting.facts == sighting.facts; });
  if (same != all.end()) {
    same->sighting.count = std::max(same->sighting.count, sighting.count);
    same->files.push_back(file);
    return;
  }
  if (all.size() == most_settled) all.erase(all.begin());
  all.push_back({std::move(sighting), {file}});
}

void Explainer::drop_earlier_waits() {
  const auto is_continued = [&](const std::string& file) {
    const LogPart part = part_of_log(file);
    return part.order < last_parts_.at(part.log);
  };
  for (std::size_t i = 0; i < settled_.size(); ++i) {
    if (!signatures_.all[i].repeats) continue;
    for (auto& wait : settled_[i]) std::erase_if(wait.files, is_continued);
    std::erase_if(settled_[i], [](const Settled& wait) { return wait.files.empty(); });
  }
}

bool Explainer::is_hidden(std::size_t signature, const Facts& facts) const {
  const auto tells_more = [&](const Settled& other) {
    return other.sighting.facts.size() > facts.size() &&
           std::ranges::includes(other.sighting.facts, facts);
  };
  const auto agrees = [&](const Settled& other) {
    return !contradict(other.sighting.facts, facts);
  };
  return std::ranges::any_of(settled_[signature], tells_more) ||
         std::ranges::any_of(signatures_.all[signature].hidden_by, [&](std::size_t other) {
           return std::ranges::any_of(settled_[other], agrees);
         });
}

// Sightings that say the same become one finding, about all their subjects.
std::vector<Explanation> Explainer::explanations_by(std::size_t signature) const {
  struct Group {
    std::string statement;
    std::vector<Sighting> sightings;
    io::Strings files;
  };
  std::vector<Group> groups;
  for (const auto& [sighting, files] : settled_[signature]) {
    if (is_hidden(signature, sighting.facts)) continue;
    const std::string statement = statement_of(signatures_.all[signature], sighting);
    auto group = std::ranges::find(groups, statement, &Group::statement);
    if (group == groups.end()) group = groups.insert(group, {statement});
    group->sightings.push_back(sighting);
    for (const auto& file : files) add_once(group->files, file);
  }
  std::vector<Explanation> explanations;
  explanations.reserve(groups.size());
  for (auto& group : groups)
    explanations.push_back(
        {word_finding(signatures_.all[signature], group.sightings), std::move(group.files)});
  return explanations;
}

std::vector<Explanation> Explainer::explanations() const {
  std::vector<Explanation> all;
  for (std::size_t i = 0; i < settled_.size(); ++i)
    std::ranges::move(explanations_by(i), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, [](const Explanation& each) { return each.finding.severity; });
  return all;
}

Findings Explainer::findings() const {
  Findings findings;
  for (auto& each : explanations()) findings.push_back(std::move(each.finding));
  return findings;
}

} // namespace reconcile
