#include "chartcache/chart/version.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/chart/semver.hpp"

namespace chartcache {
namespace {

using io::Strings;

constexpr std::size_t max_length = 200;

std::string_view without_v(std::string_view text) {
  return text.substr(text.starts_with('v') ? 1 : 0);
}

// Separators only separate, so rc9 and rc.10 compare by their numbers.
Strings tokens_of(std::string_view text) {
  Strings tokens;
  char previous = '.';
  for (const char c : text) {
    if (io::is_alnum(c)) {
      if (!io::is_alnum(previous) || io::is_digit(previous) != io::is_digit(c)) {
        tokens.emplace_back();
      }
      if (tokens.back() == "0") tokens.back().clear();
      tokens.back() += c;
    }
    previous = c;
  }
  return tokens;
}

Order order_of(std::strong_ordering rank, Order tie) {
  if (std::is_eq(rank)) return tie;
  return std::is_lt(rank) ? Order::older : Order::newer;
}

[[noreturn]] void refuse(std::string_view text, std::string_view reason) {
  throw io::Error(io::Fault::input,
                  fmt::format("\"{}\" is not a version: {}",
                              io::printable_line(text.substr(0, max_length)), reason),
                  "Write the whole version, as in 1.2.3 or 106.0.0+up0.12.0-rc.3.");
}

} // namespace

std::string_view name_of(Order order) {
  switch (order) {
    case Order::older: return "older";
    case Order::same: return "same";
    case Order::newer: return "newer";
    case Order::unordered: break;
  }
  return "unordered";
}

std::optional<Version::Parts> Version::parse_parts(std::string_view text) {
  const auto semver = Semver::parse(text);
  if (!semver) return std::nullopt;
  Parts parts{.numbers = tokens_of(io::join(semver->numbers, ".")),
              .prerelease = tokens_of(io::join(semver->prerelease, "."))};
  if (parts.prerelease.empty() != semver->prerelease.empty()) return std::nullopt; // Only dashes.
  parts.numbers.resize(3, "0");
  return parts;
}

Version Version::parse(std::string_view text) {
  if (text.empty()) refuse(text, "it is empty");
  if (text.size() > max_length) refuse(text, fmt::format("it is over {} bytes long", max_length));
  const auto allowed = [](char c) { return io::is_alnum(c) || c == '.' || c == '-' || c == '+'; };
  if (!std::ranges::all_of(text, allowed)) {
    refuse(text, "only letters, digits, '.', '-' and '+' are allowed");
  }
  const Strings halves = io::split(text, '+');
  if (halves.size() > 2) refuse(text, "it has more than one '+'");
  auto chart = parse_parts(halves.front());
  if (!chart) refuse(text, "it does not start with MAJOR.MINOR.PATCH[-PRERELEASE]");
  if (!Semver::parse(text)) refuse(text, "a part after '+' is empty");

  Version version;
  version.text_ = text;
  version.chart_ = std::move(*chart);
  if (halves.size() == 2 && halves.back().starts_with("up")) {
    version.upstream_ = parse_parts(std::string_view(halves.back()).substr(2));
  }
  if (version.upstream_) {
    Tokens& suffix = version.upstream_->prerelease;
    if (suffix.size() >= 2 && (suffix[0] == "rancher" || suffix[0] == "security") &&
        is_number(suffix[1])) {
      version.upstream_->rebuild = {suffix[0], suffix[1]};
      suffix.erase(suffix.begin(), suffix.begin() + 2);
    }
  }
  return version;
}

std::optional<Version> Version::try_parse(std::string_view text) {
  try {
    return parse(text);
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

std::string Version::upstream_text() const {
  return upstream_ ? text_.substr(text_.find("+up") + 3) : "";
}

bool Version::hides_prerelease() const { return upstream_ && !upstream_->prerelease.empty(); }

std::strong_ordering Version::rank(const Parts& a, const Parts& b) {
  if (a.numbers != b.numbers) return compare_identifiers(a.numbers, b.numbers);
  if (a.rebuild != b.rebuild) return compare_identifiers(a.rebuild, b.rebuild);
  if (a.prerelease.empty() || b.prerelease.empty())
    return b.prerelease.size() <=> a.prerelease.size();
  return compare_identifiers(a.prerelease, b.prerelease);
}

Order compare(const Version& a, const Version& b) {
  if (same_version(a.text_, b.text_)) return Order::same;
  if (const Order order = compare_semver(a, b); order != Order::same) return order;
  if (!a.upstream_ || !b.upstream_) return Order::unordered;
  const Version::Parts& left = *a.upstream_;
  const Version::Parts& right = *b.upstream_;
  // Nothing says which of two kinds of rebuild came first.
  const bool different_kinds = left.numbers == right.numbers && !left.rebuild.empty() &&
                               !right.rebuild.empty() && left.rebuild[0] != right.rebuild[0];
  return different_kinds ? Order::unordered
                         : order_of(Version::rank(left, right), Order::unordered);
}

Order compare_semver(const Version& a, const Version& b) {
  return order_of(Version::rank(a.chart_, b.chart_), Order::same);
}

bool sorts_before(const Version& a, const Version& b) {
  auto rank = Version::rank(a.chart_, b.chart_);
  if (std::is_eq(rank)) {
    rank = a.upstream_ && b.upstream_ ? Version::rank(*a.upstream_, *b.upstream_)
                                      : a.upstream_.has_value() <=> b.upstream_.has_value();
  }
  return std::is_eq(rank) ? a.text_ < b.text_ : std::is_lt(rank);
}

bool same_version(std::string_view a, std::string_view b) { return without_v(a) == without_v(b); }

Strings newest_first(const Strings& versions) {
  std::vector<Version> parsed;
  Strings odd;
  for (const auto& text : std::set(versions.begin(), versions.end())) {
    if (auto version = Version::try_parse(text)) {
      parsed.push_back(std::move(*version));
    } else {
      odd.push_back(text);
    }
  }
  std::ranges::sort(parsed, [](const Version& a, const Version& b) { return sorts_before(b, a); });
  Strings sorted;
  for (const auto& version : parsed) sorted.push_back(version.text());
  sorted.insert(sorted.end(), odd.begin(), odd.end());
  return sorted;
}

Strings nearest_versions(const Version& wanted, const Strings& versions, std::size_t count) {
  const Strings sorted = newest_first(versions);
  const auto newer = std::ranges::count_if(sorted, [&](const std::string& text) {
    const auto version = Version::try_parse(text);
    return version && sorts_before(wanted, *version);
  });
  const auto width = static_cast<std::ptrdiff_t>(std::min(count, sorted.size()));
  const auto first = std::clamp<std::ptrdiff_t>(newer - (width / 2), 0, std::ssize(sorted) - width);
  return {sorted.begin() + first, sorted.begin() + first + width};
}

} // namespace chartcache
