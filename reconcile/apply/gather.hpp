#pragma once

#include <vector>

#include "reconcile/apply/charts.hpp"
#include "reconcile/apply/tools.hpp"
#include "reconcile/plan/evidence.hpp"

// Collects what the planner needs to know. Nothing here changes the cluster.
namespace reconcile {

// Renders the charts, and looks at everything that a change of these releases would touch.
void gather_release_evidence(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                             const Tools& tools);

// `rancher_version` is the Rancher that the targets belong to, if that is known.
ClusterEvidence gather_cluster_evidence(const std::string& rancher_version, const Tools& tools);

// Runs a look that the work can do without. If it is forbidden, `findings` gets a note saying so,
// and the result is false.
bool if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look);

} // namespace reconcile
