#pragma once

#include <optional>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "reconcile/cluster/api.hpp"

namespace reconcile {

// What the index that Rancher installs from lists for `charts`. Nothing if Rancher has none.
std::optional<std::vector<chartcache::Listing>> read_ranchers_index(Api& api,
                                                                    const io::Strings& charts);

} // namespace reconcile
