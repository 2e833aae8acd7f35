#pragma once

#include <functional>
#include <optional>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"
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

// Of a pod that is not ready, if its StatefulSet has another template by now. The controller waits
// for such a pod to become ready, and so never replaces it.
std::optional<Finding> diagnose_outdated_pod(const io::Value& pod, const ClusterSnapshot& snapshot);

// What one of a pod's container statuses shows. A container that fails now and then is common, so
// that counts only once the pod `is_overdue`, or the kubelet backs off.
std::optional<Finding> diagnose_container(const io::Value& pod, const io::Value& container,
                                          bool is_overdue, const ClusterSnapshot& snapshot);

// Of an overdue pod, if it waits for an init container that is still running.
std::optional<Finding> diagnose_initialization(const io::Value& pod,
                                               const ClusterSnapshot& snapshot);

// Whether it has ended by itself lately, and more than once. Such a container is often seen
// running, and even ready.
bool keeps_restarting(const io::Value& container, io::Time now);

} // namespace reconcile
