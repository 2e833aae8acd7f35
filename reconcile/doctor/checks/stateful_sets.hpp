#pragma once

#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Of a pod that is not ready, if its StatefulSet has another template by now. The controller waits
// for such a pod to become ready, and so never replaces it.
std::optional<Finding> diagnose_outdated_pod(const io::Value& pod, const ClusterSnapshot& snapshot);

} // namespace reconcile
