#pragma once

#include <set>
#include <string>

#include "reconcile/plan/plan.hpp"

namespace reconcile {

// What the hook does next, given the releases' states.
struct Turn {
  bool passes = false;        // All of Harvester's waits would.
  std::set<ReleaseId> due;    // To be reconciled now.
  bool rancher_never = false; // For one of those, there is no hope in Rancher.
  std::string waiting_for;    // Why the others are not.
};

// `acted_on` are those that this hook has brought to their targets already. If one has left it
// again, this throws: a second try would start a loop against whoever did that.
Turn next_turn(const Plan& states, bool grace_is_over, const std::set<ReleaseId>& acted_on);

} // namespace reconcile
