#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// What a plan must do about the controller that manages the release.

// Whether this is a repair whose controller can be asked to try again, and has a reason to.
bool should_ask_owner(const ReleaseFacts& facts);

// What the controller forbids, and what the user should know of it.
Findings guard_owner_of_repair(const ReleaseFacts& facts, bool fleet_is_stuck);

// For a controller that minds a failed release.
Finding failed_release_warning(const Release& release, const Owner& owner);

// A rollback to a revision that Fleet wrote, where Fleet has no BundleDeployment for it.
Finding refuse_return_to_fleet(const Revision& goal, const ReleaseId& id);

// `job-held`
Finding held_finding(const ReleaseId& id, const std::string& evidence);

} // namespace reconcile
