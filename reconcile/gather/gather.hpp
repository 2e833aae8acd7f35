#pragma once

#include <vector>

#include "reconcile/gather/charts.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/plan.hpp"

// Collects what the planner needs to know. Nothing here changes the cluster.
namespace reconcile {

// Looks at everything that a change of these releases would touch, and rehearses their steps.
std::vector<ReleasePlan> draft_plans(std::vector<ReleaseFacts> releases, const Charts& charts,
                                     const Services& services);

// Gathers, and plans.
Plan plan_with(std::vector<ReleaseFacts> releases, const Charts& charts, const RancherView& rancher,
               const Services& services);

// Runs a look that the work can do without. If it is forbidden, `findings` gets a note saying so,
// and the result is false.
bool if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look);

} // namespace reconcile
