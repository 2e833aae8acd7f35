#pragma once

#include <vector>

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// After unfinished attempts, each object may hold fields from any of them. Helm knows of one
// stored manifest only: the deployed one in an upgrade, and the newest in a rollback.

// That revision. `real` is the history without its working copies.
const Revision& compared_by_helm(const Release& real, Verb verb);

// What a step must compare with, so that it takes the live objects to the wanted ones.
Objects objects_to_compare(const ReleaseFacts& facts, const Inspection& inspection,
                           const Policy& policy);

// `compared`, with the fields that the revisions `others` have left in the wanted objects.
Objects with_leftover_fields(Objects compared, const std::vector<int>& others,
                             const Inspection& inspection);

// Objects of the release that only revisions other than the compared and the wanted one have.
struct Orphans {
  Objects removable;
  Objects spared; // They may hold data.
};

Orphans orphans_of(const ReleaseFacts& facts, const Inspection& inspection, const Policy& policy);

ApplyMethod apply_method_for(const ReleaseFacts& facts);

// The CRDs of a rollback's goal that must exist before Helm can read the manifests.
Objects crds_to_create(const ReleaseFacts& facts, const Inspection& inspection);

} // namespace reconcile
