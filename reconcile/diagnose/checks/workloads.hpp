#pragma once

#include "reconcile/diagnose/checks/scene.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Why a workload or a Job lacks ready pods.
Findings diagnose_workload(const io::Value& workload, const Scene& scene);

// Of the Deployments whose pods the API server refuses.
Findings check_refused_pods(const Scene& scene);

// If this is a chart's hook and has failed: its pods' troubles, and then that.
Findings check_hook_job(const io::Value& job, const Scene& scene);

} // namespace reconcile
