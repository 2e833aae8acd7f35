#pragma once

#include <vector>

#include "reconcile/model/target.hpp"
#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"
#include <optional>
#include <string>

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

// The reasons why a release is not getting to its destination. They are judged by its history
// alone, for `status` and `plan` alike.
Findings obstacles_of(const AssessedRelease& assessed, const RancherView& rancher,
                      const Policy& policy);

// `targets-outdated`, if the user's file is of an earlier upgrade, as a node's own copy is.
std::optional<Finding> check_outdated(const TargetSet& given, const std::string& running_rancher);

// `status` against the targets that the cluster names, in place of those that were given.
Command status_without_given(bool is_from_bundle);

// Whether the targets are those of a Harvester upgrade that has not started.
bool is_before_upgrade(const TargetSet& targets, const RancherView& rancher);

// The survey while Rancher is still the old one. Being behind is then no trouble, and `apply` no
// cure: a blocker is what the new Rancher will not get past.
Survey survey_before_upgrade(std::vector<AssessedRelease> releases, RancherView rancher,
                             const Policy& policy);

} // namespace reconcile
