#pragma once

#include "reconcile/gather/rehearse.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks the API server about the objects that a change would touch. Nothing here changes the
// cluster.

// With its hooks.
Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects);

// Reads the manifests, and looks at no live object yet.
Inspection begin_inspection(const ReleaseFacts& facts, const Revision& wanted,
                            LiveObjects& objects);

// The same where only the records change. Nothing if no hook can have left anything in Helm's way.
std::optional<Inspection> begin_inspection_of_hooks(const ReleaseFacts& facts,
                                                    LiveObjects& objects);
// Fills in `live`, `removed_apis` and `unknown_kinds`.
void inspect_objects(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster);

// Adds to the rehearsals what they cannot show: the hooks, and the webhook behind a refusal.
void complete_rehearsals(ReleaseFacts& facts, Steps& steps, const Services& services);

// Whether all that the guards have judged is still as it was.
bool is_as_inspected(const ReleaseFacts& facts, Cluster& cluster);

// Corrects a rehearsal's refusals of Services. A dry run does not find that a cluster IP is taken,
// nor that an earlier write frees a node port.
void check_addresses(const Inspection& inspection, Rehearsal& rehearsal, ClusterReader& reader);

// If an upgrade changes a Secret for no reason that we can see, rehearses it once more. A value
// that then differs again is one that the chart makes up.
void render_secrets_again(ReleaseFacts& facts, const Steps& steps, const HelmInput& input,
                          const Services& services);

} // namespace reconcile
