#pragma once

#include <vector>

#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"

namespace reconcile {

// What `status` tells. Here a blocker is what holds the upgrade up.
struct Survey {
  std::vector<AssessedRelease> releases;
  RancherView rancher;
  Findings findings;
  bool work_to_do = false;
  bool apply_can_do_it = true;
  // Where all that stops `apply` is a release file that disagrees with Rancher: the `apply` that
  // installs the file's versions all the same.
  std::optional<Command> forced_apply;
  bool is_before_upgrade = false; // Of Harvester, to the version of these targets.
  bool is_from_bundle = false;
  UpgradeState upgrade;

  bool is_outdated() const;
  std::vector<ReleaseSummary> summaries() const;
};

Survey make_survey(std::vector<AssessedRelease> releases, RancherView rancher,
                   const Policy& policy);

} // namespace reconcile
