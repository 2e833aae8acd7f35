#pragma once

#include <memory>
#include <utility>

#include "reconcile/helm/history.hpp"
#include "reconcile/helm/history_editor.hpp"
#include "reconcile/kube/objects.hpp"
#include "reconcile/kube/rights.hpp"

namespace reconcile {

// The views of one live cluster, over one connection.
struct Cluster {
  Cluster(std::unique_ptr<Api> made, Storage storage)
      : client(std::move(made)), api(*client), history(api, storage), records(api, storage),
        objects(api), rights(api) {}

  std::unique_ptr<Api> client;
  Api& api;
  History history;
  HistoryEditor records;
  LiveObjects objects;
  Rights rights;
};

} // namespace reconcile
