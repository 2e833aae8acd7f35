#pragma once

#include "reconcile/cli/context.hpp"
#include "reconcile/doctor/doctor.hpp"

namespace reconcile {

// All of doctor's checks, which `status` also needs before an upgrade. `api` is null for a dump.
Diagnosis diagnose(const ClusterView& view, Api* api, const TargetFinder& find_targets,
                   const Policy& policy);

} // namespace reconcile
