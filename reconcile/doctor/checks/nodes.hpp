#pragma once

#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Of a node that is not ready. Nothing while it may simply be restarting.
std::optional<Finding> diagnose_node(const io::Value& node, const ClusterSnapshot& snapshot);

} // namespace reconcile
