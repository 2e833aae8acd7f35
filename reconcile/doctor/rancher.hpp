#pragma once
#include "reconcile/kube/reader.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace reconcile {

// Looks for what would keep Rancher from upgrading those of `releases` that it wants to.
std::map<ReleaseId, Findings> find_hindrances(ClusterReader& reader, const RancherView& rancher,
                                              const std::vector<AssessedRelease>& releases);

// See RancherView::outages. What may not be read is left out, since `apply` checks it again.
Findings find_outages(ClusterReader& reader, const std::vector<AssessedRelease>& releases);

// Why Rancher has not rolled out, at `version` unless that is empty. Empty if it has, and if the
// cluster has no Rancher.
std::string why_rancher_is_unready(ClusterReader& reader, const std::string& version);

// Nothing if Rancher is there to do its work, and if the cluster has no Rancher.
Findings check_rancher_runs(ClusterReader& reader);

// An upgrade of the nodes upgrades RKE2's network charts too. This warns of those that
// helm-controller would uninstall if that failed once.
Findings check_network_charts(ClusterReader& reader, const std::optional<HarvesterRelease>& to);

} // namespace reconcile
