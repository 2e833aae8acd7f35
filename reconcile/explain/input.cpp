#include "reconcile/explain/input.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

constexpr std::size_t max_unpacked_size = io::mebibytes(1024);

// Read as text, these would seem to be a log with nothing wrong in it.
void refuse_other_packing(std::string_view start) {
  for (const auto& [magic, command] : {std::pair{"PK\x03\x04", "unzip -p FILE '*.log'"},
                                       {"\xFD"
                                        "7zXZ",
                                        "xz -dc FILE"},
                                       {"\x28\xB5\x2F\xFD", "zstd -dc FILE"},
                                       {"BZh91AY", "bzip2 -dc FILE"},
                                       {"\x1F\x8B", "gzip -dc FILE"}}) {
    if (!start.starts_with(magic)) continue;
    throw io::Error(io::Fault::input, "it is packed, and only one layer of gzip is unpacked here",
                    fmt::format("Unpack it first:\n  {} | helm-reconcile explain", command));
  }
}

} // namespace

void read_log(const io::ChunkReader& log, const io::Sink& sink) {
  std::string_view first = log();
  io::ChunkReader chunks = [&] { return first.empty() ? log() : std::exchange(first, {}); };
  if (io::is_gzip(first)) chunks = io::gunzip(chunks, max_unpacked_size);

  std::string_view chunk = chunks();
  refuse_other_packing(chunk);
  for (const auto order = io::utf16_order(chunk); !chunk.empty(); chunk = chunks()) {
    io::throw_if_stop_requested();
    sink(order ? io::from_utf16(chunk, *order) : chunk);
  }
}

} // namespace reconcile
