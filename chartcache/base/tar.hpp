#pragma once

#include <functional>
#include <map>
#include <string>

#include "chartcache/base/archive_reader.hpp"
#include "chartcache/base/file.hpp"

namespace io {

struct TarEntry : ArchiveEntry {
  // Reads the content. Valid only during the visit.
  std::function<std::string()> content;
};

// Visits each entry of a tar archive, in memory. The chunks are always read to their end.
void read_tar(const ChunkReader& next_chunk, const std::function<void(const TarEntry&)>& visit);

// The same files always give the same bytes: no time, owner or order comes from outside.
std::string write_tar(const std::map<std::string, std::string>& files);

} // namespace io
