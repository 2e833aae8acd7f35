#include "chartcache/base/number.hpp"

#include <charconv>
#include <cstdint>

#include <fmt/core.h>

#include "chartcache/base/text.hpp"

namespace io {
namespace {

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> as_integer(std::string_view digits) {
  const std::string prefix = lowercase(digits.substr(0, 2));
  if (prefix == "0x") return whole_text_as<std::uint64_t>(digits.substr(2), 16);
  if (prefix == "0o") return whole_text_as<std::uint64_t>(digits.substr(2), 8);
  if (prefix == "0b") return whole_text_as<std::uint64_t>(digits.substr(2), 2);
  return whole_text_as<std::uint64_t>(digits, digits.starts_with('0') ? 8 : 10);
}

} // namespace

std::optional<std::string> as_json_number(std::string_view text) {
  if (text.find_first_of("+-.0123456789") != 0 || text.starts_with("._")) return std::nullopt;
  const std::string_view sign = text.starts_with('-') ? "-" : "";
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = replace_all(text, "_", "");
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  if (const auto whole = as_integer(digits)) return fmt::format("{}{}", sign, *whole);
  if (const auto real = whole_text_as<double>(digits)) return fmt::format("{}{}", sign, *real);
  return std::nullopt;
}

} // namespace io
