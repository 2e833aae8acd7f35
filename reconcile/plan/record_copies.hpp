#pragma once

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// What Helm is shown in place of a record, and the steps that store one again.

// Most often that is the true history.
ShownHistory history_to_show(const ReleaseFacts& facts, const Inspection& inspection,
                             const Policy& policy);

// Leaves no working copy of version 0.2.0 or 0.3.0 open. One that no later revision has used is
// deleted.
Steps put_away_copies(const Release& release);

// Without a rollback, it is the next upgrade that needs a manifest with served APIs to compare
// with.
Steps rewrite_base(const Release& release, const ServedApis& apis);

// The number that the next record gets, once the copies are put away.
int next_revision(const Release& release);

} // namespace reconcile
