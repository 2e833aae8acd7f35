#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// Everything that a step takes out of the cluster, by any route.
namespace reconcile {

struct Deletion {
  enum class Route {
    dropped,    // The new manifest does not have it.
    hook,       // A hook has its name.
    dependent,  // It goes with `cause`.
    scale_down, // It is a claim of `cause`, a StatefulSet that gets fewer pods.
  };

  ObjectKey key;
  Route route = Route::dropped;
  ObjectKey cause;
};

std::vector<Deletion> deletions_of(const Step& step, const Inspection& inspection);

// Those of `objects` that exist and that Helm would really delete.
Objects deletable(const Objects& objects, const Inspection& inspection);

// Whether deleting it destroys more than the object itself.
bool takes_data_along(const ObjectKey& key, const Inspection& inspection);

} // namespace reconcile
