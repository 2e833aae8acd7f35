#pragma once

#include <vector>

#include "reconcile/gather/charts.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

// Asks Helm what an upgrade would install. Nothing here changes the cluster.
namespace reconcile {

// Fills in `wanted` and `record`, or `helm_error`, for each release that has a chart.
void preview_upgrades(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                      const Services& services);
// The same for an upgrade that follows a rollback, and so gets a higher revision number.
void preview_after_rollback(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart,
                            const Services& services);

// With its hooks.
Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects);

} // namespace reconcile
