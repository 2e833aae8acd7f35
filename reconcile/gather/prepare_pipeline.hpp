#pragma once

#include "reconcile/gather/prepare.hpp"

// The plans of the two commands for pipelines. Nothing here changes the cluster.
namespace reconcile {

// Clears only what would stop the next `helm upgrade --install`.
Prepared prepare_unlock(const ReleaseId& id, const Services& services);

// `values` are only for masks.
Prepared prepare_helm_upgrade(const ReleaseId& id, const HelmLine& line, const io::Value& values,
                              const Services& services);

} // namespace reconcile
