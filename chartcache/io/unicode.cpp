#include "chartcache/io/unicode.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <fmt/core.h>

#include "chartcache/io/text.hpp"

namespace io {
namespace {

constexpr bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }

constexpr bool steers_terminal(char32_t c) {
  const bool control = (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c <= 0x9F);
  const bool direction = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || direction;
}

} // namespace

std::optional<char32_t> take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || text.size() < length - 1) return std::nullopt;
  char32_t c = lead & (0x7FU >> length);
  for (const char byte : text.substr(0, length - 1)) {
    if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) return std::nullopt;
    c = (c << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> smallest_of_length{0, 0, 0x80, 0x800, 0x10000};
  if (c < smallest_of_length.at(length) || c > 0x10FFFF || is_surrogate(c)) return std::nullopt;
  text.remove_prefix(length - 1);
  return c;
}

void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  unsigned trailing = 1;
  if (code_point >= 0x800) trailing = code_point >= 0x10000 ? 3 : 2;
  text += static_cast<char>((0xFF80U >> trailing) | (code_point >> (6 * trailing)));
  while (trailing-- > 0) {
    text += static_cast<char>(0x80U | ((code_point >> (6 * trailing)) & 0x3FU));
  }
}

std::optional<std::endian> utf16_order(std::string_view start) {
  if (start.starts_with("\xFF\xFE")) return std::endian::little;
  if (start.starts_with("\xFE\xFF")) return std::endian::big;
  // Without a BOM, UTF-16 shows in the zero half of its first character.
  if (start.size() < 2 || (start[0] == '\0') == (start[1] == '\0')) return std::nullopt;
  return start[0] == '\0' ? std::endian::big : std::endian::little;
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return 0;
    const char32_t first = static_cast<unsigned char>(bytes[at]);
    const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return order == std::endian::big ? (first << 8U) | second : (second << 8U) | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t c = unit_at(at);
    if ((c & 0xFC00U) == 0xD800 && (unit_at(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      c = 0x10000 + ((c & 0x3FFU) << 10U) + (unit_at(at) & 0x3FFU);
    }
    append_utf8(text, is_surrogate(c) ? U'\uFFFD' : c);
  }
  return text;
}

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view bom = "\uFEFF";
  const auto order = utf16_order(bytes);
  std::string text = replace_all(order ? from_utf16(bytes, *order) : bytes, "\r\n", "\n");
  if (text.starts_with(bom)) text.erase(0, bom.size());
  return text;
}

std::string unpasted(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  std::string plain;
  while (!text.empty()) {
    const char previous = plain.empty() ? '\n' : plain.back();
    if (previous == '\n' && text.starts_with("```")) {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    } else if (text.starts_with(no_break_space) && contains("\n :-", {&previous, 1})) {
      plain += ' ';
      text.remove_prefix(no_break_space.size());
    } else {
      plain += text.front() == '\r' ? '\n' : text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto first_byte = static_cast<unsigned char>(text.front());
    const auto c = take_code_point(text);
    if (c && !steers_terminal(*c)) {
      append_utf8(safe, *c);
    } else if (c && *c > 0x7F) {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*c));
    } else {
      safe += fmt::format("\\x{:02x}", first_byte);
    }
  }
  return safe;
}

std::string printable_line(std::string_view text) {
  return replace_all(printable(text), "\n", "\\n");
}

} // namespace io
