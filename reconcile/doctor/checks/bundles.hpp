#pragma once

#include <optional>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"

// What Rancher and Fleet install from.
namespace reconcile {

// If Fleet reports the Bundle in error or, where it is the cluster's own, not ready.
std::optional<Finding> check_bundle(const io::Value& bundle, const ClusterSnapshot& snapshot);

// If Rancher's index lacks a version that it would need to reach the target.
std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::IndexEntry>& index, io::Time now);

} // namespace reconcile
