#pragma once

#include <map>
#include <string>
#include <vector>

#include "chartcache/store/cache.hpp"

namespace chartcache {

// One tar for an air gap. Unpacked, it is an ordinary Helm repository.
struct ChartBundle {
  static constexpr const char* index_file = "index.yaml";
  static constexpr const char* targets_file = "targets.yaml";

  std::map<std::string, std::string> files;

  // Refuses any other file. The charts in it are verified when they are used, like any source's.
  static ChartBundle read(const io::Path& path);

  // The same charts and targets always give the same bytes.
  static std::string pack(const std::vector<VerifiedChart>& charts, const std::string& targets);
};

} // namespace chartcache
