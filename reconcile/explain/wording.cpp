#include "reconcile/explain/explainer.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

// Of one line of a fix, for as many subjects.
constexpr std::size_t most_variants = 5;

// Replaces each {fact} and {fact:default}; nothing if one has no value, or if a {!fact} has one.
// Other braces stay.
std::optional<std::string> fill_line(std::string_view line, const Facts& facts) {
  std::string filled;
  for (auto open = line.find('{'); open != std::string_view::npos; open = line.find('{')) {
    filled += line.substr(0, open);
    line.remove_prefix(open + 1);
    if (line.empty() || !(io::is_lower(line.front()) || line.starts_with('!'))) {
      filled += '{';
      continue;
    }
    const std::string_view inside = line.substr(0, line.find('}'));
    line.remove_prefix(inside.size() + 1);
    if (inside.starts_with('!')) {
      if (facts.contains(std::string(inside.substr(1)))) return std::nullopt;
      continue;
    }
    const io::Strings parts = io::split(inside, ':');
    const auto fact = facts.find(parts.front());
    if (fact == facts.end() && parts.size() == 1) return std::nullopt;
    filled += fact == facts.end() ? parts.back() : excerpt(fact->second);
  }
  return filled.append(line);
}

// Those of `passages` whose facts are all known.
io::Strings fill(const io::Strings& passages, const Facts& facts) {
  io::Strings filled;
  for (const auto& passage : passages) {
    if (auto text = fill_line(passage, facts)) filled.push_back(std::move(*text));
  }
  return filled;
}

// The file writes a command as "$ WORDS". A fact fills one word, whatever it holds.
Fix fill_fix_line(const std::string& line, const Facts& facts) {
  if (!line.starts_with("$ ")) return fill_line(line, facts).value_or("");
  io::Strings words = fill(io::words_of(line.substr(2)), facts);
  std::erase(words, "");
  return {Command{words}};
}

// Each line once for each way to fill it, from the latest sighting back.
Fix fill_fix(const std::string& passage, const std::vector<Facts>& all) {
  Fix fix;
  for (const auto& line : io::split(passage, '\n')) {
    std::vector<Fix> variants;
    for (auto facts = all.rbegin(); facts != all.rend() && variants.size() < most_variants;
         ++facts) {
      if (!fill_line(passage, *facts)) continue;
      const Fix variant = fill_fix_line(line, *facts);
      if (std::ranges::count(variants, variant) == 0) fix = fix + variants.emplace_back(variant);
    }
  }
  return fix;
}

bool is_brief_wait(const Signature& signature, const Sighting& sighting) {
  return sighting.count < signature.repeats.value_or(0);
}

// With `release_id` and `pod_id`, which have the namespace in front if that is known.
Facts with_ids(Facts facts) {
  for (const auto& [name, ns] : {std::pair{"release", "release_ns"}, {"pod", "namespace"}}) {
    if (!facts.contains(name)) continue;
    const std::string id = (facts.contains(ns) ? facts[ns] + "/" : "") + facts[name];
    facts[name + std::string("_id")] = id;
  }
  return facts;
}

std::string message_of(const Signature& signature, const Sighting& sighting) {
  io::Strings sentences = fill(signature.message, with_ids(sighting.facts));
  if (is_brief_wait(signature, sighting))
    sentences.emplace_back("The text shows only a short wait, so it may still end by itself.");
  return io::join(sentences, " ");
}

} // namespace

std::string statement_of(const Signature& signature, const Sighting& sighting) {
  return message_of(signature, sighting) +
         (signature.quotes_line ? excerpt(sighting.evidence) : "");
}

Finding word_finding(const Signature& signature, const std::vector<Sighting>& sightings) {
  std::vector<Facts> facts;
  io::Strings subjects;
  const Sighting* quoted = &sightings.front();
  for (const auto& sighting : sightings) {
    const io::Strings own = fill(signature.subject, facts.emplace_back(with_ids(sighting.facts)));
    if (own.empty() || std::ranges::count(subjects, own.front()) > 0) continue;
    if (subjects.empty()) quoted = &sighting;
    subjects.push_back(own.front());
  }
  Fix fix;
  for (const auto& passage : signature.fix) fix = fix + fill_fix(passage, facts);
  return {.id = signature.id,
          .severity = is_brief_wait(signature, *quoted) ? Severity::warning : signature.severity,
          .subject = io::join(subjects, ", "),
          .message = message_of(signature, *quoted),
          .evidence = excerpt(quoted->evidence),
          .fix = fix};
}

} // namespace reconcile
