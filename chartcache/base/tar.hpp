#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include "chartcache/base/file.hpp"

namespace io {

struct TarEntry {
  enum class Kind { file, folder, other };

  std::string path; // As the archive spells it.
  Kind kind;
  std::size_t size;
  // Reads the content. Valid only during the visit.
  std::function<std::string()> content;
};

// Visits each entry of a tar archive, in memory. The chunks are always read to their end.
void read_tar(const ChunkReader& next_chunk, const std::function<void(const TarEntry&)>& visit);

// The same files always give the same bytes: no time, owner or order comes from outside.
std::string write_tar(const std::map<std::string, std::string>& files);

} // namespace io
