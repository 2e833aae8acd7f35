#pragma once

#include <vector>

#include "reconcile/gather/charts.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks Helm what an upgrade would install. Nothing here changes the cluster.

// For each release that has a chart.
void preview_upgrades(std::vector<ReleaseFacts>& releases, const Charts& charts,
                      const Services& services);

// For an upgrade that follows a rollback, and so gets a higher revision number.
HelmPreview preview_after_rollback(const Release& release, const chartcache::VerifiedChart& chart,
                                   const Services& services);

} // namespace reconcile
