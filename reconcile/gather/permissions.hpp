#pragma once

#include <vector>

#include "reconcile/helm/arguments.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/kube/rights.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks the API server which of the rights that the work needs this account lacks.
class PermissionCheck {
 public:
  explicit PermissionCheck(Cluster& cluster) : cluster_(cluster), rights_(cluster.api) {}

  io::Strings denied_for(const ReleaseFacts& facts);
  io::Strings denied_for_lease(const ReleaseId& id);

 private:
  io::Strings denied_among(const std::vector<Permission>& permissions);

  Cluster& cluster_;
  Rights rights_;
};

// The warning for the user's own Helm line, which then goes on as plain Helm would.
Finding no_lease_finding(const ReleaseId& id);

} // namespace reconcile
