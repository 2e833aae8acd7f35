#pragma once

#include <set>
#include <string>

#include "reconcile/plan/survey.hpp"

namespace reconcile {

// What the `hook` command does next, given the releases' states.
struct HookDecision {
  bool passes = false;        // All of Harvester's waits would pass.
  std::set<ReleaseId> due;    // To be reconciled now.
  bool rancher_never = false; // For one of those, Rancher will never act.
  std::string waiting_for;    // Why the others are not.
};

// `acted_on` has a release for each time that this run has brought it to its target. If one has
// been moved to another version since, this throws: a second try would start a loop.
HookDecision decide(const Survey& survey, bool grace_is_over,
                    const std::multiset<ReleaseId>& acted_on);

} // namespace reconcile
