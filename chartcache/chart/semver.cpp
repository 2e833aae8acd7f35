#include "chartcache/chart/semver.hpp"

#include <algorithm>
#include <tuple>

namespace chartcache {
namespace {

bool is_identifier(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return io::is_alnum(c) || c == '-'; });
}

// Cuts `text` at its first `separator`, and returns the identifiers after it.
io::Strings take_suffix(std::string_view& text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {};
  io::Strings identifiers = io::split(text.substr(at + 1), '.');
  text = text.substr(0, at);
  return identifiers;
}

} // namespace

std::optional<Semver> Semver::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const io::Strings build = take_suffix(text, '+');
  const io::Strings prerelease = take_suffix(text, '-');
  const io::Strings numbers = io::split(text, '.');
  const bool valid = numbers.size() <= 3 && std::ranges::all_of(numbers, is_number) &&
                     std::ranges::all_of(prerelease, is_identifier) &&
                     std::ranges::all_of(build, is_identifier);
  return valid ? std::optional(Semver{numbers, prerelease}) : std::nullopt;
}

bool Semver::is_strict() const {
  const auto padded = [](const std::string& part) {
    return part.size() > 1 && part.starts_with('0') && is_number(part);
  };
  return numbers.size() == 3 && std::ranges::none_of(numbers, padded) &&
         std::ranges::none_of(prerelease, padded);
}

bool is_number(std::string_view identifier) {
  return !identifier.empty() && std::ranges::all_of(identifier, io::is_digit);
}

std::strong_ordering compare_identifiers(const io::Strings& a, const io::Strings& b) {
  const auto rank = [](std::string_view part) {
    return std::tuple(!is_number(part), is_number(part) ? part.size() : 0, part);
  };
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [&](std::string_view left, std::string_view right) { return rank(left) <=> rank(right); });
}

} // namespace chartcache
