#pragma once

#include <optional>
#include <string>

#include "reconcile/kube/reader.hpp"

namespace reconcile {

// The name of the UpgradePlan that Harvester's Upgrade Manager add-on is carrying out, if any.
// With that add-on there is no Upgrade object.
std::optional<std::string> read_running_upgrade_plan(ClusterReader& reader);

} // namespace reconcile
