#pragma once

#include "reconcile/cluster/api.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// The pods in which Rancher may be running Helm on this release right now: each Pending or Running
// helm-operation-* pod, unless its Operation names another release.
io::Strings rancher_operations_on(Api& api, const ReleaseId& id);

} // namespace reconcile
