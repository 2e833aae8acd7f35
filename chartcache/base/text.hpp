#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace io {

using Strings = std::vector<std::string>;

// ASCII only, whatever the locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_alnum(char c) { return is_digit(c) || is_lower(c) || is_upper(c); }

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Keeps empty parts, so that joining them gives the text back.
Strings split(std::string_view text, char separator);
Strings words_of(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);

// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// "1 chart", "2 charts".
std::string counted(std::size_t count, std::string_view noun);
std::string format_size(std::uint64_t bytes);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest_word(std::string_view word, const Strings& candidates);

// One word of a POSIX shell command that means exactly `text`.
std::string shell_quote(std::string_view text);
std::string shell_command(const Strings& words);

} // namespace io
