#pragma once

#include <optional>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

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
