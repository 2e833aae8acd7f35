#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Notes when a Job of the upgrade began or ended on a node. The Upgrade keeps no times for nodes.
void note_node_step(const io::Value& job, ClusterSnapshot& snapshot);

// Where the running upgrade is, if there is one.
std::optional<Finding> describe_upgrade_phase(const ClusterSnapshot& snapshot);
// The same where an UpgradePlan of this name drives it.
Finding describe_upgrade_plan(const std::string& name);

// The cordoned nodes, less those that the upgrade is not draining at this step.
io::Strings nodes_being_drained(const ClusterSnapshot& snapshot);

// If the pod is on such a node, and one of these PodDisruptionBudgets forbids its eviction.
std::optional<Finding> check_eviction(const io::Value& pod, const std::vector<io::Value>& budgets,
                                      const ClusterSnapshot& snapshot);

} // namespace reconcile
