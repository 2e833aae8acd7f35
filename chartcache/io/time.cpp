#include "chartcache/io/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/text.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  double milliseconds;
};

constexpr std::array<Unit, 7> units{
    {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}}};
constexpr Duration longest = 24h * 365 * 100;

} // namespace

Duration parse_duration(std::string_view text) {
  const auto malformed = [text] {
    return Error(Fault::usage, fmt::format("\"{}\" is not a duration", text),
                 "Give a number and a unit (ms, s, m or h), as in 90s, 5m or 1h30m.");
  };
  if (text == "0") return {};
  if (text.empty()) throw malformed();
  double total = 0;
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(number.size());
    const std::string_view name = text.substr(0, text.find_first_of("0123456789."));
    text.remove_prefix(name.size());

    double amount = 0;
    const char* end = number.data() + number.size();
    const auto [stop, error] = std::from_chars(number.data(), end, amount);
    const auto* unit = std::ranges::find(units, name, &Unit::name);
    if (error != std::errc{} || stop != end || unit == units.end()) throw malformed();
    total += amount * unit->milliseconds;
  }
  if (total > static_cast<double>(longest.count())) throw malformed();
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  constexpr std::array<std::pair<Duration, std::string_view>, 4> steps{
      {{1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}}};
  std::string text;
  for (const auto& [length, name] : steps) {
    if (duration >= length) text += fmt::format("{}{}", duration / length, name);
    duration %= length;
  }
  return text.empty() ? "0s" : text;
}

std::string format_age(Duration age) {
  if (age >= 48h) return fmt::format("{}d", age / 24h);
  return format_duration(age - age % (age >= 2min ? Duration(1min) : Duration(1s)));
}

std::optional<Time> parse_time(std::string_view text) {
  const std::string terminated(text);
  std::tm fields{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || is_digit(*rest)) ++rest;
  rest = strptime(rest, "%z", &fields);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  const std::chrono::seconds offset(fields.tm_gmtoff);
  return Time(std::chrono::seconds(timegm(&fields))) - offset;
}

std::string format_time(Time time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

Time local_clock() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

} // namespace io
