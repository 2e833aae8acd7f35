#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// How to be rid of what failed and pending revisions left in the cluster. An upgrade alone would
// not do it, since Helm compares the new manifest only with the deployed one.
struct Recovery {
  // Go back to the base revision before upgrading: a rollback compares with the newest manifest.
  bool roll_back = false;
  Objects rollback_deletes;
  // What the upgrade will delete after all, because the rollback takes its resource policy away.
  Objects exposed;
  // Orphans that no rollback reaches, to be deleted one by one.
  Objects leftovers;
  // Orphans that hold data, and so stay.
  Objects spared;
};

Recovery plan_recovery(const AssessedRelease& assessed, const Inspection& inspection,
                       const Policy& policy);

} // namespace reconcile
