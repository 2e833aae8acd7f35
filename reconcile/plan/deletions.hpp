#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

// Everything that a step takes out of the cluster, by any route.
namespace reconcile {

struct Deletion {
  enum class Route {

    dropped, // The new manifest does not have it.
    hook,    // A hook has its name.
    left_by_hook,
    recreated,
    dependent,  // It goes with `cause`.
    scale_down, // It is a claim of `cause`, a StatefulSet that gets fewer pods.
  };

  ObjectKey key;
  Route route = Route::dropped;
  ObjectKey cause;
};

std::vector<Deletion> deletions_of(const Step& step, const ReleaseFacts& facts);

// The live object itself, and the objects with data that would go with it.
std::vector<Deletion> deletions_with(const ObjectKey& key, const Inspection& inspection);

// The objects that a step drops, as it finds them. Where no rehearsal tells, the manifests do.
Objects dropped_by(const Step& step, const Inspection& inspection);

// By --allow-deletion.
bool is_deletion_allowed(const ObjectKey& key, const ReleaseId& id, const Policy& policy);
// The flags that allow it for these objects, quoted for a shell.
std::string flags_to_allow(const std::vector<ObjectKey>& keys);

} // namespace reconcile
