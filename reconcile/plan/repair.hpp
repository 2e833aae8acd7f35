#pragma once

#include <optional>

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Chooses the goal of a repair. Without a strategy, a release that is not stuck stays.
ReleaseFacts assess_repair(Release release, const Controllers& controllers, RepairFacts repair,
                           std::optional<Strategy> strategy, const Policy& policy);

// Whether the owner can be asked to try again, and has a reason to.
bool should_ask_owner(const ReleaseFacts& facts, const RepairFacts& repair);

// What the strategy or the release's owner forbids, and what the user should know of them.
Findings guard_repair(const ReleaseFacts& facts, const RepairFacts& repair, const Policy& policy);

} // namespace reconcile
