#pragma once

#include <functional>
#include <vector>

#include "chartcache/base/progress.hpp"
#include "chartcache/fetch.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/model/command.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

using ChartFetcher = std::function<std::vector<chartcache::FetchResult>(
    const std::vector<chartcache::ChartRequest>&)>;

// What planning and applying work with. Helm and the repositories are reached through functions,
// so that a run with nothing to do needs neither.
struct Services {
  Cluster& cluster;
  std::function<const Helm&()> helm;
  ChartFetcher fetch;
  Policy policy;
  io::Progress& progress;
  CommandPrinter print_command;

  // The same over another connection, for another thread.
  Services on(Cluster& other) const {
    return {other, helm, fetch, policy, progress, print_command};
  }
};

} // namespace reconcile
