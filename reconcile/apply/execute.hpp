#pragma once

#include <optional>
#include <set>

#include "reconcile/apply/change_record.hpp"
#include "reconcile/apply/leases.hpp"
#include "reconcile/gather/prepare.hpp"

namespace reconcile {

struct RunResult {
  bool changed = false;
  bool retry_can_succeed = true;
  bool can_be_undone = false;     // Otherwise `undo` would find an earlier run.
  std::set<ReleaseId> upgraded;   // Those for which Helm reported success, whatever followed.
  std::optional<io::Error> error; // Why it stopped. The releases after that one are untouched.
  Findings findings;
  std::optional<io::Exit> helm;       // Of the last upgrade or rollback that was not too late.
  std::optional<ChangeRecord> record; // If something was changed.
};

// Carries out a plan that has no blocker, under its releases' Leases, one release after the other.
// Afterwards the plan's releases hold the state that was left.
RunResult execute(Prepared& prepared, const Services& services);
// For a caller that holds some of them already. All are given back.
RunResult execute(Prepared& prepared, const Services& services, Leases& leases);

} // namespace reconcile
