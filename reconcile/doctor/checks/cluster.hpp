#pragma once
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"
#include <optional>

namespace reconcile {

// What holds a namespace that is being deleted. Nothing while it may simply be emptying.
std::optional<Finding> diagnose_namespace(const io::Value& ns, const ClusterSnapshot& snapshot);

// Of a node that is not ready. Nothing while it may simply be restarting.
std::optional<Finding> diagnose_node(const io::Value& node, const ClusterSnapshot& snapshot);

// What is wrong with a pod's volumes, through its claims to the volumes behind them.
std::optional<Finding> diagnose_volumes(const io::Value& pod, const ClusterSnapshot& snapshot);

// Of every claim and volume, whether a pod uses it or not.
Findings check_storage(const ClusterSnapshot& snapshot);

} // namespace reconcile
