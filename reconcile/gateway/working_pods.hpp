#pragma once

#include <set>

#include "reconcile/gateway/door.hpp"

namespace reconcile {

// Helm 3 calls a workload ready if at most `maxUnavailable` of its pods are not, and that may be
// all of them. This alters what its wait reads, so that it goes on until one new pod works.
class WorkingPods {
 public:
  // `answer` is the API server's, to a read.
  io::HttpResponse shown(const Route& route, io::HttpResponse answer);

 private:
  std::set<std::string> needing_pods_; // The UIDs of Deployments.
};

} // namespace reconcile
