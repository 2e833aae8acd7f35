#pragma once

#include <optional>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// An upgrade of the nodes upgrades RKE2's network charts too. This warns of those that
// helm-controller would uninstall if that failed once.
Findings check_network_charts(ClusterReader& reader, const std::optional<HarvesterRelease>& to);

} // namespace reconcile
