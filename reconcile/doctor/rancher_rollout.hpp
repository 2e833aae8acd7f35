#pragma once

#include <string>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Why Rancher has not rolled out, at `version` unless that is empty. Empty if it has, and if the
// cluster has no Rancher.
std::string why_rancher_is_unready(ClusterReader& reader, const std::string& version);

// Nothing if Rancher is there to do its work, and if the cluster has no Rancher.
Findings check_rancher_runs(ClusterReader& reader);

} // namespace reconcile
