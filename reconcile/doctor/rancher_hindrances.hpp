#pragma once

#include <map>
#include <vector>

#include "reconcile/kube/reader.hpp"
#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"

namespace reconcile {

// Looks for what would keep Rancher from upgrading those of `releases` that it wants to.
std::map<ReleaseId, Findings> find_hindrances(ClusterReader& reader, const RancherView& rancher,
                                              const std::vector<AssessedRelease>& releases);

// See RancherView::outages. What may not be read is left out, since `apply` checks it again.
Findings find_outages(ClusterReader& reader, const std::vector<AssessedRelease>& releases);

} // namespace reconcile
