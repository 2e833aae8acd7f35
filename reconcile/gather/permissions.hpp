#pragma once

#include <optional>
#include <vector>

#include "reconcile/helm/arguments.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks the API server which of the rights that the work needs this account lacks.
class PermissionCheck {
 public:
  explicit PermissionCheck(Cluster& cluster) : cluster_(cluster) {}

  io::Strings denied_for(const ReleaseFacts& facts);
  io::Strings denied_for_lease(const ReleaseId& id);

 private:
  bool may_do_anything();
  io::Strings denied_among(const std::vector<Permission>& permissions);

  Cluster& cluster_;
  std::optional<bool> may_do_anything_;
};

} // namespace reconcile
