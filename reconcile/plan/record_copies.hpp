#pragma once

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// The steps that store a revision again, with another manifest.

// The working copies that the Helm step needs; most often none. If the first is a copy of the
// rollback's goal, Helm goes to that.
struct WorkingCopies {
  Steps steps;
  int goal = 0; // The revision to give to `helm rollback`.
};

WorkingCopies make_working_copies(const ReleaseFacts& facts, const Inspection& inspection,
                                  const Policy& policy);

// Makes it a true copy of the last good revision. A bare `helm rollback` then goes to that.
Step close_copy(int number, const Release& release);

// Leaves no working copy open. One that no later revision has used is deleted.
Steps put_away_copies(const Release& release);

// Without a rollback, it is the next upgrade that needs a manifest with served APIs to compare
// with.
Steps rewrite_base(const Release& release, const Repair& repair);

// The number that the next record gets, once the copies are put away.
int next_revision(const Release& release);

} // namespace reconcile
