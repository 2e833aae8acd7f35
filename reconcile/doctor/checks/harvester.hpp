#pragma once
#include "chartcache/base/text.hpp"
#include "chartcache/chart/index.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"
#include <optional>
#include <vector>

namespace reconcile {

// If Rancher's index lacks a version that it would need to reach the target.
std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::IndexEntry>& index, io::Time now);

// Every rule of Harvester's that the upgrade from the version `from` breaks, in Harvester's order.
// An unchanged version breaks none.
Findings check_upgrade_path(const std::string& from, const HarvesterRelease& to);

// `failures` are what the Upgrade of that name reports.
Finding failed_upgrade(const std::string& name, const io::Strings& failures);

} // namespace reconcile
