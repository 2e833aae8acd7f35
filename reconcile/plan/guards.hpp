#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// The checks that stand between steps and the cluster.
namespace reconcile {

Findings guard_release(const ReleaseFacts& facts, const Steps& steps, const ClusterFacts& cluster,
                       const Policy& policy);

// This is asked again just before the step.
Findings guard_against_rancher_operations(const ReleaseId& id, const io::Strings& pods);

// For a plan that changes something.
Findings guard_cluster(const ClusterFacts& cluster, const Policy& policy);

// After a Helm step: the blockers for each live object that is not as the new revision has it.
// `recorded` are the objects of that revision, and `live` those of them that exist.
Findings verify_objects(const Inspection& inspection, const Step& step, const Objects& recorded,
                        const Objects& live);

} // namespace reconcile
