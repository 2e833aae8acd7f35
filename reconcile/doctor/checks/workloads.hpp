#pragma once

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Why a workload or a Job lacks ready pods.
Findings diagnose_workload(const io::Value& workload, const ClusterSnapshot& snapshot);

// Of the workloads whose pods the API server refuses.
Findings check_refused_pods(const ClusterSnapshot& snapshot);

// Whether a chart runs this Job during an install, an upgrade or a rollback.
bool is_hook(const io::Value& job);

// Of a chart's hook that has failed or hangs, and of a failed Job of Harvester's upgrade.
Findings check_job(const io::Value& job, const ClusterSnapshot& snapshot);

} // namespace reconcile
