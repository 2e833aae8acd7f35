#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// What is known of the Bundle that a ManagedChart has made.
struct MadeBundle {
  std::string version;
  bool is_paused = false;
  bool is_ready = false;
};

// What holds a ManagedChart of fleet-local back, where its Bundle does not show it.
std::optional<Finding> check_managed_chart(const io::Value& chart,
                                           const std::optional<MadeBundle>& bundle,
                                           const ClusterSnapshot& snapshot);

// Of Fleet's Cluster fleet-local/local, if its agent does not report.
std::optional<Finding> check_fleet_agent(const io::Value& cluster, const ClusterSnapshot& snapshot);

// Of one of Harvester's Addons, if it has failed.
std::optional<Finding> check_addon(const io::Value& addon);

// The upgrade from Harvester 1.1 deletes the ManagedChart rancher-monitoring, waits for its pods to
// go, and makes an Addon of it. Whether an upgrade may be held up there.
bool may_be_replacing_monitoring(const ClusterSnapshot& snapshot);
// `workloads` are KIND/NAME of those that are still there.
Finding monitoring_left_behind(const io::Strings& workloads);

} // namespace reconcile
