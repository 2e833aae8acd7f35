#pragma once

#include <string>
#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/changes.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

struct ReleasePlan {
  ReleaseEvidence evidence;
  std::vector<Step> steps;
  Changes changes;
  bool waits_for_earlier = false; // It is planned again when its turn comes.

  const ReleaseId& id() const { return evidence.target.id; }
  bool has_step(Action action) const;
};

struct Plan {
  std::vector<ReleasePlan> releases; // In the order of upgrade.
  Findings findings;                 // One blocker among them stops every release.

  bool has_steps() const;
};

Plan make_plan(std::vector<ReleaseEvidence> releases, const ClusterEvidence& cluster,
               const Policy& policy);

// What `status` tells: a plan without steps, in which a blocker is what holds the upgrade up.
struct Survey {
  Plan plan;
  bool work_to_do = false;
  bool apply_can_do_it = false;
};

Survey make_survey(std::vector<ReleaseEvidence> releases, const Findings& more,
                   const Policy& policy);

} // namespace reconcile
