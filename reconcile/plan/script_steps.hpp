#pragma once

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// A script cannot edit Helm's records. This puts a plain rollback and deletions in the place of
// such steps. The rollback clears a wrong status, and undoes the newest attempt.
Steps by_helm_alone(const Steps& steps, const ReleaseFacts& facts, const Policy& policy);

// What the script then leaves that `apply` would not.
Findings warn_of_script_limits(const ReleaseFacts& facts, const Steps& steps);

} // namespace reconcile
