#include "chartcache/chart/constraint.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "chartcache/chart/semver.hpp"

namespace chartcache {
namespace {

using Numbers = std::array<std::int64_t, 3>;

constexpr std::string_view operator_characters = "<>=!~^";

struct Bound {
  Numbers numbers{};
  std::size_t given = 0; // The rest are wildcards.
  bool prerelease = false;
};

std::optional<Bound> parse_bound(std::string_view text) {
  const std::string_view core = text.substr(0, text.find_first_of("-+"));
  const std::string_view exact = core.substr(0, core.find_first_of("xX*"));
  // A wildcard and the numbers after it are read as one 0, which is then not counted.
  const bool wildcard = exact != core;
  const auto semver = Semver::parse(
      std::string(exact).append(wildcard ? "0" : "").append(text.substr(core.size())));
  if (!semver || (wildcard && semver->numbers.back() != "0")) return std::nullopt;
  Bound bound{.given = semver->numbers.size() - (wildcard ? 1 : 0),
              .prerelease = !semver->prerelease.empty()};
  for (std::size_t i = 0; i < bound.given; ++i) {
    const auto number = io::parse_integer(semver->numbers[i]);
    if (!number) return std::nullopt;
    bound.numbers.at(i) = *number;
  }
  return bound;
}

std::optional<bool> meets(const Numbers& version, std::string_view term) {
  const std::string_view relation = term.substr(0, term.find_first_not_of(operator_characters));
  const auto bound = parse_bound(term.substr(relation.size()));
  if (!bound) return std::nullopt;
  const auto shares = [&](std::size_t count) {
    count = std::min(count, bound->given);
    return std::equal(version.begin(), version.begin() + count, bound->numbers.begin());
  };
  const bool equal = shares(3) && !bound->prerelease;
  const bool less = version < bound->numbers;

  if (relation.empty() || relation == "=") return equal;
  if (relation == "!=") return !equal;
  if (relation == "<") return less;
  if (relation == "<=" || relation == "=<") return less || equal;
  if (relation == ">") return !less && !equal;
  if (relation == ">=" || relation == "=>") return !less;
  if (relation == "~" || relation == "~>") return !less && shares(2);
  if (relation != "^") return std::nullopt;
  const auto* first_nonzero = std::ranges::find_if(bound->numbers, [](auto n) { return n != 0; });
  return !less && shares(static_cast<std::size_t>(first_nonzero - bound->numbers.begin()) + 1);
}

// Each term as one word: an operator joined to its version, a range as its two ends.
io::Strings terms_of(std::string_view conjunction) {
  io::Strings terms;
  std::string relation;
  for (const auto& word : io::words_of(io::replace_all(conjunction, ",", " "))) {
    if (word == "-" && !terms.empty()) {
      terms.back().insert(0, ">=");
      relation = "<=";
    } else if (word.find_first_not_of(operator_characters) == std::string::npos) {
      relation += word;
    } else {
      terms.push_back(std::exchange(relation, {}) + word);
    }
  }
  return terms;
}

} // namespace

std::optional<bool> satisfies(std::string_view version, std::string_view constraint) {
  const auto actual = parse_bound(version);
  if (!actual) return std::nullopt;
  bool any = false;
  for (const auto& alternative : io::split(io::replace_all(constraint, "||", "|"), '|')) {
    const io::Strings terms = terms_of(alternative);
    if (terms.empty()) return std::nullopt;
    bool all = true;
    for (const auto& term : terms) {
      const auto met = meets(actual->numbers, term);
      if (!met) return std::nullopt;
      all = all && *met;
    }
    any = any || all;
  }
  return any;
}

} // namespace chartcache
