#pragma once

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// What it takes to get one release where it should be. Whether that may be done is for the guards.
// Without an inspection, these are the steps that the history alone calls for.
Steps steps_for(const ReleaseFacts& facts, const Policy& policy);

Step rollback_step(const Revision& to);
// No step for no objects.
Steps removal_of(const Objects& orphans);

// A script cannot edit Helm's records. This puts a plain rollback and deletions in the place of
// such steps. The rollback clears a wrong status, and undoes the newest attempt.
Steps by_helm_alone(const Steps& steps, const ReleaseFacts& facts, const Policy& policy);

// What the script then leaves that `apply` would not.
Findings warn_of_script_limits(const ReleaseFacts& facts, const Steps& steps);

} // namespace reconcile
