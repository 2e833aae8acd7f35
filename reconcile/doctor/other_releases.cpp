#include "reconcile/doctor/other_releases.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/state.hpp"

namespace reconcile {

Findings find_other_stuck_releases(History& history, ControllerReader& controllers,
                                   const std::vector<ReleaseId>& targets, const Policy& policy) {
  std::vector<ReleaseId> suspects;
  for (const auto& [id, revisions] : history.summarise(
           policy.scope, "status in (pending-install,pending-upgrade,pending-rollback)")) {
    if (is_release_name(id.name) && std::ranges::count(targets, id) == 0) suspects.push_back(id);
  }
  Findings findings;
  for (const auto& release : history.read(suspects)) {
    // An old pending row under a newer revision does no harm.
    if (health_of(release).state == ReleaseState::pending)
      findings.push_back(stuck_finding_for_other(release, controllers.read(release), policy));
  }
  return findings;
}

Findings find_system_charts_behind(History& history, const RancherView& rancher,
                                   const std::vector<ReleaseId>& targets, const Policy& policy) {
  if (!rancher.is_at_targets_version()) return {};
  std::vector<ReleaseId> others;
  for (const auto& [id, pin] : rancher.settings.pins) {
    if (policy.covers(id) && std::ranges::count(targets, id) == 0) others.push_back(id);
  }
  Findings findings;
  for (const auto& release : history.read(others)) {
    const Target target = rancher::target_for(release.id, *rancher.settings.pin_for(release.id));
    const TargetComparison assessment = classify(target, release);
    if (assessment.state != ReleaseState::behind || owner_in(release).kind == Owner::Kind::fleet)
      continue;
    findings.push_back(
        {.id = "system-chart-behind",
         .severity = Severity::warning,
         .subject = release.id.text(),
         .message = "This system chart of Rancher's is not at Rancher's version. It is not among "
                    "the targets.",
         .evidence = assessment.reason,
         .fix = {
             "Upgrade it:",
             rancher::manages(release.id)
                 ? own_command({"apply", "--target", release.id.name + "=" + target.version.text()})
                 : own_command({"apply", "--all-system-charts", "--only", release.id.name})}});
  }
  return findings;
}

} // namespace reconcile
