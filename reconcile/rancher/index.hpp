#pragma once

#include <optional>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// What the index that Rancher installs from lists for `charts`. Nothing if Rancher has none.
std::optional<std::vector<chartcache::IndexEntry>> read_ranchers_index(ClusterReader& reader,
                                                                       const io::Strings& charts);

} // namespace reconcile
