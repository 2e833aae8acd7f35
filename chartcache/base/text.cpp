#include "chartcache/base/text.hpp"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "chartcache/base/abseil.hpp"
#include "chartcache/base/number.hpp"

namespace io {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t substituted = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({substituted, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string_view trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(for_absl(text));
  return {trimmed.data(), trimmed.size()};
}

std::string lowercase(std::string_view text) { return absl::AsciiStrToLower(for_absl(text)); }

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(for_absl(text), {{for_absl(from), for_absl(to)}});
}

Strings split(std::string_view text, char separator) {
  // For a view of no string at all, Abseil gives no part instead of one empty part.
  return absl::StrSplit(text.empty() ? "" : for_absl(text), separator);
}

Strings words_of(std::string_view text) {
  return absl::StrSplit(for_absl(text), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

std::string join(const Strings& parts, std::string_view separator) {
  return absl::StrJoin(parts, for_absl(separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_number<std::int64_t>(text);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const double kibibytes = static_cast<double>(bytes) / 1024;
  if (kibibytes < 1024) return fmt::format("{:.0f} KiB", kibibytes);
  return fmt::format("{:.1f} MiB", kibibytes / 1024);
}

std::optional<std::string> closest_word(std::string_view word, const Strings& candidates) {
  constexpr std::size_t longest_word = 256;
  if (word.size() > longest_word) return std::nullopt;
  std::optional<std::string> closest;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const auto& candidate : candidates) {
    const std::size_t distance = edit_distance(lowercase(word), lowercase(candidate));
    if (distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

std::string shell_quote(std::string_view text) {
  const auto is_safe = [](char c) { return is_alnum(c) || contains("%+,-./:=@_", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string shell_command(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

} // namespace io
