#include "reconcile/diagnose/log/input.hpp"

#include <fmt/core.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/gzip.hpp"
#include "chartcache/io/signals.hpp"
#include "chartcache/io/unicode.hpp"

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

void read_log(const io::Pieces& log, const io::Sink& sink) {
  std::string_view first = log();
  io::Pieces pieces = [&] { return first.empty() ? log() : std::exchange(first, {}); };
  if (io::is_gzip(first)) pieces = io::gunzip(pieces, max_unpacked_size);

  std::string_view piece = pieces();
  refuse_other_packing(piece);
  for (const auto order = io::utf16_order(piece); !piece.empty(); piece = pieces()) {
    io::throw_if_stop_requested();
    sink(order ? io::from_utf16(piece, *order) : piece);
  }
}

} // namespace reconcile
