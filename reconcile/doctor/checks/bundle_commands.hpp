#pragma once

#include <string>
#include <vector>

#include "reconcile/doctor/checks/drift.hpp"
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/command.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"

namespace reconcile {

// Makes Fleet deploy the Bundle again, although nothing in it has changed. Where its release is on
// this cluster, that is `repair`, which also clears a pending revision.
Command deploy_again(const io::Value& bundle, const ClusterSnapshot& snapshot);

// `advice`, and the command that adds the changed fields to `diff.comparePatches`.
Fix how_to_overlook(const std::string& advice, const io::Value& bundle,
                    const std::vector<Drift>& drifts);

Fix how_to_unpause(const std::string& managed_chart);

} // namespace reconcile
