#pragma once

#include <optional>
#include <vector>

#include "reconcile/cluster/api.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Why a pod is not ready, with its last events as evidence; nothing if it is ready or done.
std::optional<Finding> diagnose_pod(const io::Value& pod, const std::vector<io::Value>& events);

// Why a live workload's pods are not ready: one finding for each cause.
Findings diagnose_workload(Api& api, const io::Value& workload);

} // namespace reconcile
