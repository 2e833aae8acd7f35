#pragma once

#include <optional>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// If Rancher's index lacks a version that it would need to reach the target.
std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::IndexEntry>& index, io::Time now);

} // namespace reconcile
