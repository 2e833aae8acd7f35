#pragma once

#include <vector>

#include "reconcile/helm/arguments.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/kube/rights.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Those of the rights that the work needs which this account lacks.
io::Strings denied_permissions(const ReleaseFacts& facts, Cluster& cluster);
io::Strings denied_for_lease(const ReleaseId& id, Rights& rights);

// The warning for the user's own Helm line, which then goes on as plain Helm would.
Finding no_lease_finding(const ReleaseId& id);

} // namespace reconcile
