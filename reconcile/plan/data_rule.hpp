#pragma once

#include <map>
#include <set>

#include "reconcile/kube/dependents.hpp"

// Which data a write destroys. The guards ask this of a plan, and the gateway of each request.

namespace reconcile {

using SetClaims = std::map<ObjectKey, SetClaim>;

// `when` is "whenDeleted" or "whenScaled".
bool deletes_claims(const io::Value& stateful_set, std::string_view when);

// What Kubernetes deletes together with `object`, which owns the data `owned`.
std::set<ObjectKey> data_deleted_with(const io::Value& object, std::set<ObjectKey> owned,
                                      const SetClaims& claims);

// What its controller deletes once a StatefulSet is `after`. It has had the forms `before`.
std::set<ObjectKey> data_deleted_by_scaling(const std::vector<io::Value>& before,
                                            const io::Value& after, const SetClaims& claims);

} // namespace reconcile
