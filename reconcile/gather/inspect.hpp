#pragma once

#include "reconcile/helm/cluster.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// Asks the API server about the objects that a change would touch. Nothing here changes the
// cluster.
namespace reconcile {

// Fills in `live`, `removed_apis`, `unknown_kinds` and `rejected_writes`.
void inspect_objects(ReleaseEvidence& evidence, Cluster& cluster);
// Fills in `rejected_recovery_writes`.
void inspect_recovery(ReleaseEvidence& evidence, Cluster& cluster);
// Brings `live` up to date for all that `step` may delete.
void inspect_deletions(ReleaseEvidence& evidence, const Step& step, Cluster& cluster);

} // namespace reconcile
