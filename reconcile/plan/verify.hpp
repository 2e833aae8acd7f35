#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// After a Helm step: the blockers for each live object that is not as the new revision has it.
// `recorded` are the objects of that revision, and `live` those of them that exist.
Findings verify_objects(const Inspection& inspection, const Step& step, const Objects& recorded,
                        const Objects& live);

} // namespace reconcile
