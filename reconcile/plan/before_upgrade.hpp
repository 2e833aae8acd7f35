#pragma once

#include "reconcile/plan/survey.hpp"

namespace reconcile {

// Whether the targets are those of a Harvester upgrade that has not started.
bool is_before_upgrade(const TargetSet& targets, const RancherView& rancher);

// The survey while Rancher is still the old one. Being behind is then no trouble, and `apply` no
// cure: a blocker is what the new Rancher will not get past.
Survey survey_before_upgrade(std::vector<AssessedRelease> releases, RancherView rancher,
                             const Policy& policy);

} // namespace reconcile
