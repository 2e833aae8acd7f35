#include "chartcache/base/number.hpp"

#include <cstdint>

#include <fmt/core.h>

#include "chartcache/base/text.hpp"

namespace io {
namespace {

bool starts_with_one_of(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text.front()) != std::string_view::npos;
}

std::optional<std::uint64_t> as_integer(std::string_view digits) {
  const std::string prefix = lowercase(digits.substr(0, 2));
  if (prefix == "0x") return parse_number<std::uint64_t>(digits.substr(2), 16);
  if (prefix == "0o") return parse_number<std::uint64_t>(digits.substr(2), 8);
  if (prefix == "0b") return parse_number<std::uint64_t>(digits.substr(2), 2);
  return parse_number<std::uint64_t>(digits, digits.starts_with('0') ? 8 : 10);
}

} // namespace

std::optional<std::string> as_json_number(std::string_view text) {
  if (!starts_with_one_of(text, "+-.0123456789") || text.starts_with("._")) return std::nullopt;
  const std::string_view sign = text.starts_with('-') ? "-" : "";
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = replace_all(text, "_", "");
  if (!starts_with_one_of(digits, ".0123456789")) return std::nullopt;
  if (const auto whole = as_integer(digits)) return fmt::format("{}{}", sign, *whole);
  if (const auto real = parse_number<double>(digits)) return fmt::format("{}{}", sign, *real);
  return std::nullopt;
}

} // namespace io
