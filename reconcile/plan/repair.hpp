#pragma once

#include <optional>

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// Fills in the revision to go to. Without a strategy it also chooses one, if the release is stuck.
Repair choose_repair(Repair repair, const Release& release, const Owner& owner,
                     const Policy& policy);

// Where the next Helm command is an upgrade of a release that was never installed in full.
Findings warn_of_install_hooks(const ReleaseFacts& facts);

// Whether it does more than ask the controller to try again.
bool changes_records(const ReleaseFacts& facts, const Repair& repair);

// What a repair's strategy or the release's controller forbids, and what the user should know of
// them.
Findings note_served_apis(const ReleaseId& id, const ServedApis& apis);
Findings guard_repair(const ReleaseFacts& facts, const Repair& repair, const Policy& policy);

} // namespace reconcile
