#pragma once

#include "reconcile/helm/history.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/kube/objects.hpp"

namespace reconcile {

// The views of one cluster, over one connection.
struct Cluster {
  Cluster(const ConnectionOptions& options, io::Duration stall_timeout, io::Progress& progress)
      : api(find_connection(options), options.environment, stall_timeout, progress),
        history(api, storage_from(options.environment)), objects(api) {}

  Api api;
  History history;
  LiveObjects objects;
};

} // namespace reconcile
