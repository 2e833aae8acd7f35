#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// What a plan owes to the controller that manages the release.

// Whether this is a repair whose owner can be asked to try again, and has a reason to.
bool should_ask_owner(const ReleaseFacts& facts);

// What the owner forbids, and what the user should know of it.
Findings guard_owner_of_repair(const ReleaseFacts& facts, const Repair& repair);

// `job-held`
Finding held_job_finding(const ReleaseId& id, const std::string& job);

} // namespace reconcile
