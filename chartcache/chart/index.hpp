#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/file.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/chart/digest.hpp"

namespace chartcache {

constexpr std::size_t max_index_size = io::mebibytes(128);

// One version of one chart, as a repository lists it.
struct IndexEntry {
  std::string name;
  std::string version;
  std::optional<Sha256> digest;
  io::Strings urls;
  // The digest was taken from the archive itself, because there is no index.
  bool digest_from_archive = false;
  std::string commit; // In a git repository, the one whose index this is from.
};

// What an index.yaml lists for `charts`. The rest is read past, in constant memory.
std::vector<IndexEntry> read_index(io::ChunkReader text, const io::Strings& charts);

} // namespace chartcache
