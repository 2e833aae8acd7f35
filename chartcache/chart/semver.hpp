#pragma once

#include <compare>
#include <optional>
#include <string_view>

#include "chartcache/base/text.hpp"

namespace chartcache {

// The parts of [v]NUMBERS[-PRERELEASE][+BUILD], as written. Charts, constraints and other programs
// each order versions by their own rules, but all are read here.
struct Semver {
  io::Strings numbers; // One to three, of any length.
  io::Strings prerelease;

  static std::optional<Semver> parse(std::string_view text);

  // Whether the standard allows it: three numbers, and no number with a leading zero.
  bool is_strict() const;

  // As in the standard, the build does not count.
  friend bool operator==(const Semver&, const Semver&) = default;
};

bool is_number(std::string_view identifier);

// The standard's order: numbers compare by value and come before words. No leading zeros.
std::strong_ordering compare_identifiers(const io::Strings& a, const io::Strings& b);

} // namespace chartcache
