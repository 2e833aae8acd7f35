#include "chartcache/base/unicode.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include <fmt/core.h>
#include <utf8.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

constexpr bool is_terminal_control(char32_t c) {
  const bool control = (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c <= 0x9F);
  const bool direction = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || direction;
}

} // namespace

std::optional<char32_t> take_code_point(std::string_view& text) {
  const bool valid = utf8::find_invalid(text.substr(0, 4)) != 0;
  const char* next = text.data();
  const auto c = valid ? std::optional<char32_t>(utf8::unchecked::next(next)) : std::nullopt;
  text.remove_prefix(valid ? static_cast<std::size_t>(next - text.data()) : 1);
  return c;
}

void append_utf8(std::string& text, char32_t code_point) {
  utf8::unchecked::append(code_point, std::back_inserter(text));
}

std::optional<std::endian> utf16_order(std::string_view start) {
  if (start.starts_with("\xFF\xFE")) return std::endian::little;
  if (start.starts_with("\xFE\xFF")) return std::endian::big;
  return std::nullopt;
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  std::u16string units(bytes.size() / 2, 0);
  bytes.copy(reinterpret_cast<char*>(units.data()), units.size() * 2);
  if (order != std::endian::native) {
    for (char16_t& unit : units) unit = std::rotl<std::uint16_t>(unit, 8);
  }
  // utfcpp would throw at half a surrogate pair.
  for (std::size_t i = 0; i < units.size(); ++i) {
    if ((units[i] & 0xF800U) != 0xD800) continue;
    const bool is_pair = units[i] < 0xDC00 && (units[i + 1] & 0xFC00U) == 0xDC00;
    if (is_pair)
      ++i;
    else
      units[i] = u'\uFFFD';
  }
  return utf8::utf16to8(std::u16string_view(units));
}

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view bom = "\uFEFF";
  const auto order = utf16_order(bytes);
  std::string text = order ? from_utf16(bytes, *order) : utf8::replace_invalid(bytes);
  if (text.starts_with(bom)) text.erase(0, bom.size());
  return replace_all(text, "\r\n", "\n");
}

void refuse_nul_bytes(std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return;
  throw Error(Fault::input, "it has NUL bytes: it is not text, or it is UTF-16 without a BOM",
              "Save it as UTF-8.");
}

std::string clean_pasted_text(std::string_view text) {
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
    if (c && !is_terminal_control(*c)) {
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
