#pragma once

#include "reconcile/diagnose/checks/scene.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Why a workload or a Job lacks ready pods.
Findings diagnose_workload(const io::Value& workload, const Scene& scene);

// Of the workloads whose pods the API server refuses.
Findings check_refused_pods(const Scene& scene);

// Of a chart's hook that has failed or hangs, and of a failed Job of Harvester's upgrade.
Findings check_job(const io::Value& job, const Scene& scene);

} // namespace reconcile
