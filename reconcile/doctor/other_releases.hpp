#pragma once

#include <vector>

#include "reconcile/helm/history.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/rancher/controllers.hpp"
#include "reconcile/rancher/forecast.hpp"

namespace reconcile {

// The pending ones, as far as the labels tell. Harvester's own releases are among those that get
// stuck so.
Findings find_other_stuck_releases(History& history, ControllerReader& controllers,
                                   const std::vector<ReleaseId>& targets, const Policy& policy);

// `system-chart-behind`, for each installed one that is no target.
Findings find_system_charts_behind(History& history, const RancherView& rancher,
                                   const std::vector<ReleaseId>& targets, const Policy& policy);

} // namespace reconcile
