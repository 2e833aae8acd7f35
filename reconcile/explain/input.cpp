#include "reconcile/explain/input.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "chartcache/base/signals.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {

void read_log(const io::ChunkReader& log, const io::Sink& sink) {
  std::string_view chunk = log();
  for (const auto order = io::utf16_order(chunk); !chunk.empty(); chunk = log()) {
    io::throw_if_stop_requested();
    sink(order ? io::from_utf16(chunk, *order) : chunk);
  }
}

// A crash can leave NULs in a log, so they do not count.
bool is_binary(std::string_view start) {
  constexpr std::ptrdiff_t one_in = 100;
  start = start.substr(0, 4096);
  const auto controls = std::ranges::count_if(start, [](char c) { return c >= '\1' && c <= '\6'; });
  return !io::utf16_order(start) && controls * one_in > std::ssize(start);
}

LogPart part_of_log(const std::string& file) {
  static const RE2 of_a_day(R"((.*)\.(\d{8})\.log(?:\.gz)?)", RE2::Latin1);
  if (LogPart part; RE2::FullMatch(file, of_a_day, &part.log, &part.order)) return part;
  if (file.ends_with(".log.1")) return {file.substr(0, file.size() - 2), "previous"};
  return {file, "running"};
}

} // namespace reconcile
