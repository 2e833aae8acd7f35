#pragma once

#include "reconcile/cluster/api.hpp"
#include "reconcile/cluster/history.hpp"
#include "reconcile/cluster/objects.hpp"

namespace reconcile {

// The views of one cluster, over one connection.
struct Cluster {
  Cluster(const ConnectionOptions& options, io::Duration patience, io::Progress& progress)
      : api(find_connection(options), options.environment, patience, progress),
        history(api, storage_from(options.environment)), objects(api) {}

  Api api;
  History history;
  LiveObjects objects;
};

} // namespace reconcile
