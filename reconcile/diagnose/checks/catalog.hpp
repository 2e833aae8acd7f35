#pragma once

#include <optional>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "chartcache/io/value.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"

// What Rancher and Fleet install from.
namespace reconcile {

// If Fleet reports the Bundle in error, or changed behind its back.
std::optional<Finding> check_bundle(const io::Value& bundle);

// If Rancher's index lacks a version that it would need to reach the target.
std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::Listing>& index);

} // namespace reconcile
