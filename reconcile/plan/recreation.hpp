#pragma once

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

// --recreate: the way past a field that cannot be changed.
namespace reconcile {

Objects named_by_recreate(const Objects& objects, const ReleaseId& id, const Policy& policy);
// The live objects that the rehearsal of this step refuses for such a field, and that can be
// deleted and made again with no loss.
Objects find_recreatable(const Step& step, const Inspection& inspection);

Fix way_past_immutable_field(const ObjectKey& key, const Objects& recreatable,
                             const ReleaseFacts& facts);
Findings warn_of_recreation(const ReleaseFacts& facts);

} // namespace reconcile
