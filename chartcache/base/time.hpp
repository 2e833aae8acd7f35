#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace io {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_seconds;

// Go's syntax: 90s, 5m, 1h30m, 1.5h.
Duration parse_duration(std::string_view text);
std::optional<Duration> try_parse_duration(std::string_view text);
// Exact, in the same syntax.
std::string format_duration(Duration duration);
// Rounded down to what a person wants to know: 12s, 47m, 3h5m, 9d.
std::string format_age(Duration age);

// RFC 3339, as Kubernetes and Helm write it. Fractions of a second are dropped.
std::optional<Time> parse_time(std::string_view text);
std::string format_time(Time time);
Time local_clock();

// Measures on a clock that cannot be set.
class Stopwatch {
 public:
  Duration elapsed() const {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start_);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace io
