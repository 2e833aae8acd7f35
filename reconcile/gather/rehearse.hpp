#pragma once

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Plays a release's steps against the API server, up to the last Helm step, and gives each its
// rehearsal. Each step sees what the earlier ones would have left. Nothing here changes the
// cluster.
void rehearse(Steps& steps, const ReleaseFacts& facts, const HelmInput& input,
              const Services& services);

// Moves the rehearsals of `rehearsed` to `steps`, if they are true of those too.
bool take_rehearsals(Steps& steps, Steps rehearsed);

// The revision that the upgrade among these rehearsed steps would record. Nothing where the chart
// does not render.
std::optional<Revision> planned_revision(const Steps& steps, const ReleaseFacts& facts,
                                         const HelmInput& input, const Services& services);

} // namespace reconcile
