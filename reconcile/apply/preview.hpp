#pragma once

#include <vector>

#include "reconcile/apply/charts.hpp"
#include "reconcile/apply/tools.hpp"
#include "reconcile/plan/evidence.hpp"

// Asks Helm what an upgrade would install. Nothing here changes the cluster.
namespace reconcile {

// Fills in `wanted` and `record`, or `helm_error`, for each release that has a chart.
void preview_upgrades(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                      const Tools& tools);
// The same for an upgrade that follows a rollback, and so gets a higher revision number.
void preview_after_rollback(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart,
                            const Tools& tools);

// With its hooks.
Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects);

} // namespace reconcile
