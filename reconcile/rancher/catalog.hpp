#pragma once
#include "chartcache/base/value.hpp"
#include "chartcache/chart/index.hpp"
#include "reconcile/kube/reader.hpp"
#include <optional>
#include <vector>

namespace reconcile {

// Rancher mirrors the newest revision of each Helm release into an App. This is the Secret that
// Helm would have for it, with no manifest; nothing if the App names no revision.
std::optional<io::Value> record_of_app(const io::Value& app);

// What the index that Rancher installs from lists for `charts`. Nothing if Rancher has none.
std::optional<std::vector<chartcache::IndexEntry>> read_ranchers_index(ClusterReader& reader,
                                                                       const io::Strings& charts);

} // namespace reconcile
