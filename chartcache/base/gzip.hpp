#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

namespace io {

constexpr bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// Unpacks, and checks the checksum at the end. More than `limit` unpacked bytes is an error. Damage
// is reported once all that came before it has been given.
ChunkReader gunzip(ChunkReader packed, std::size_t limit);
std::string gunzip(std::string_view packed, std::size_t limit);

std::string gzip(std::string_view bytes);

} // namespace io
