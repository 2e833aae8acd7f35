#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "chartcache/store/cache.hpp"

namespace chartcache {

struct Pruned {
  std::vector<CacheRecord> charts;
  std::size_t files = 0;
  std::uint64_t bytes = 0;
};

// Removes damaged files, and what killed processes left. A valid chart, an index or a clone goes
// only if it was last used at or before `unused_since`, because in an air gap it cannot be fetched
// again. Without its record a chart's last use is unknown, so only Time::max() removes it.
Pruned prune(const ChartCache& cache, std::optional<io::Time> unused_since);

} // namespace chartcache
