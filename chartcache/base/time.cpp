#include "chartcache/base/time.hpp"

#include <absl/time/time.h>
#include <fmt/core.h>

#include "chartcache/base/abseil.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"

namespace io {

using namespace std::chrono_literals;

// The upper limits here keep every later sum in milliseconds from overflowing.

Duration parse_duration(std::string_view text) {
  absl::Duration parsed;
  if (absl::ParseDuration(replace_all(text, "µs", "us"), &parsed) &&
      parsed >= absl::ZeroDuration() && parsed <= absl::Hours(24 * 365 * 100)) {
    return absl::ToChronoMilliseconds(parsed);
  }
  throw Error(Fault::usage, fmt::format("\"{}\" is not a duration", text),
              "Give a number and a unit (ms, s, m or h), as in 90s, 5m or 1h30m.");
}

std::optional<Duration> try_parse_duration(std::string_view text) {
  try {
    return parse_duration(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string format_duration(Duration duration) {
  return duration > 0ms ? absl::FormatDuration(absl::FromChrono(duration)) : "0s";
}

std::string format_age(Duration age) {
  if (age >= 48h) return fmt::format("{}d", age / 24h);
  return format_duration(age - age % (age >= 2min ? Duration(1min) : Duration(1s)));
}

std::optional<Time> parse_time(std::string_view text) {
  absl::Time parsed;
  if (!absl::ParseTime(absl::RFC3339_full, for_absl(text), &parsed, nullptr) ||
      absl::AbsDuration(parsed - absl::UnixEpoch()) > absl::Hours(24 * 365 * 10'000)) {
    return std::nullopt;
  }
  return Time(std::chrono::seconds(absl::ToUnixSeconds(parsed)));
}

std::string format_time(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ",
                          absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

Time local_clock() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

} // namespace io
