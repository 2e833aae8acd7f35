#pragma once

#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"

namespace reconcile {

// The reasons why a release is not getting to its destination. They are judged by its history
// alone, for `status` and `plan` alike.
Findings obstacles_of(const AssessedRelease& assessed, const RancherView& rancher,
                      const Policy& policy);

} // namespace reconcile
