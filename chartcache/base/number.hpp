#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace io {

// Nothing unless all of `text` is such a number.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

// JSON's spelling of what Helm's YAML takes for a number, such as 0644, 0x1F, 1_000 or .5.
// Nothing for any other text.
std::optional<std::string> as_json_number(std::string_view text);

} // namespace io
