#pragma once

#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// What holds a namespace that is being deleted. Nothing while it may simply be emptying.
std::optional<Finding> diagnose_namespace(const io::Value& ns, const ClusterSnapshot& snapshot);

} // namespace reconcile
