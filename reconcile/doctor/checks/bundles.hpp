#pragma once

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// If Fleet reports the Bundle in error or, where it is the cluster's own, not ready or paused.
Findings check_bundle(const io::Value& bundle, const ClusterSnapshot& snapshot);

} // namespace reconcile
