#pragma once

#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// What is wrong with a pod's volumes, through its claims to the volumes behind them.
std::optional<Finding> diagnose_volumes(const io::Value& pod, const ClusterSnapshot& snapshot);

// Of every claim and volume, whether a pod uses it or not.
Findings check_storage(const ClusterSnapshot& snapshot);

} // namespace reconcile
