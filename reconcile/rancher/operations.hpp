#pragma once

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// The pods in which Rancher may be running Helm on this release right now: each helm-operation-*
// pod whose `helm` container has not ended, unless its Operation names another release.
io::Strings rancher_operations_on(ClusterReader& reader, const ReleaseId& id);

} // namespace reconcile
