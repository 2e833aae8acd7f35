#pragma once

#include "reconcile/helm/cluster.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// Asks the API server about the objects that a change would touch. Nothing here changes the
// cluster.
namespace reconcile {

// With its hooks.
Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects);

// Reads the manifests, and looks at no live object yet. Nothing where Helm gave no manifest.
std::optional<Inspection> begin_inspection(const ReleaseFacts& facts, LiveObjects& objects);

// Fills in `live`, `removed_apis`, `unknown_kinds` and `rejected_writes`.
void inspect_objects(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster);
// Fills in `rejected_recovery_writes`.
void inspect_recovery(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster);
// With `live` up to date for all that `step` may delete.
Inspection inspect_deletions(const Release& release, Inspection inspection, const Step& step,
                             Cluster& cluster);

} // namespace reconcile
