#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>

namespace io {

// Removes the first UTF-8 character from non-empty `text` and returns it. If the text starts with
// something else, removes one byte and returns nothing.
std::optional<char32_t> take_code_point(std::string_view& text);

void append_utf8(std::string& text, char32_t code_point);

// The byte order of UTF-16, if the text starts with its BOM.
std::optional<std::endian> utf16_order(std::string_view start);
std::string from_utf16(std::string_view bytes, std::endian order);

// A file as people save it, as UTF-8 with LF and no BOM. A UTF-16 BOM means UTF-16. All else is
// UTF-8, and bad bytes become U+FFFD.
std::string decode_text(std::string_view bytes);

// For a parser, whose own error would not name the cause.
void refuse_nul_bytes(std::string_view text);

// A document that went through a chat or a web page, as it was before: without its Markdown fence,
// and with plain spaces and line ends where YAML needs them. Lines keep their numbers.
std::string clean_pasted_text(std::string_view text);

// Text that cannot move the cursor or recolour a terminal: control characters, direction
// overrides and invalid UTF-8 are spelt out. Line feeds stay.
std::string printable(std::string_view text);

// The same on a single line.
std::string printable_line(std::string_view text);

} // namespace io
