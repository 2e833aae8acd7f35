#pragma once

#include <functional>
#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Ready, done, or a virtual machine that its user has paused.
bool is_fine(const io::Value& pod, io::Time now);
// It has run once and ended. Its workload's check decides whether that matters.
bool has_ended(const io::Value& pod);

// Why a pod that is not fine is not, with its last warnings as evidence. Nothing while it may
// simply be starting.
std::optional<Finding> diagnose_pod(const io::Value& pod, const ClusterSnapshot& snapshot);

// Of the snapshot's pods that are `wanted`: one finding for each cause and owner.
Findings diagnose_pods(const ClusterSnapshot& snapshot,
                       const std::function<bool(const io::Value&)>& wanted);

// Of all that should be running.
Findings check_pods(const ClusterSnapshot& snapshot);

} // namespace reconcile
