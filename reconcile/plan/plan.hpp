#pragma once

#include <string>
#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/changes.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

struct ReleasePlan {
  ReleaseFacts facts;
  Steps steps;
  Changes changes;
  bool waits_for_earlier = false; // It is planned again when its turn comes.

  const ReleaseId& id() const { return facts.id(); }
  bool waits_for_rancher() const;
};

struct Plan {
  std::vector<ReleasePlan> releases; // In the order of upgrade.
  Findings findings;                 // One blocker among them stops every release.
  ClusterFacts cluster;

  bool has_steps() const;
  // The same, except for a user's own upgrade that would only record the same again.
  bool changes_something() const;
  std::vector<ReleaseSummary> summaries() const;
};

// Judges the releases' steps, which have been rehearsed where that is possible.
Plan make_plan(std::vector<ReleasePlan> releases, const ClusterFacts& cluster,
               const Policy& policy);

// For one release that has been drafted anew, after the releases before it were changed.
Findings judge_again(Plan& plan, std::size_t index, const Policy& policy);

} // namespace reconcile
