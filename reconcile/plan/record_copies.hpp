#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Helm's rollback applies one stored manifest, and finds what to change by comparing it with the
// newest. Where either of the two will not do, a repair first stores a copy that will.

struct RollbackPreparation {
  std::vector<Step> copies;
  int revision = 0; // To give to Helm.
};

RollbackPreparation prepare_rollback(const Release& release, const Revision& to,
                                     const Inspection& inspection, const RepairFacts& repair);

// Without a rollback, it is the next upgrade that needs a manifest with served APIs to compare
// with.
std::vector<Step> rewrite_base(const Release& release, const RepairFacts& repair);

} // namespace reconcile
