#include "reconcile/doctor/checks/releases.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/owner.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include <functional>

namespace reconcile {

Finding diagnose_stuck_release(const Release& release, const Controllers& controllers,
                               const Policy& policy) {
  Finding finding = stuck_finding_for_other(release, controllers, policy);
  if (finding.id == "helm-pending" && finding.severity != Severity::note)
    finding.severity = severity_in(release.id.ns);
  // Unlike an upgrade, an uninstall rarely runs for long.
  if (finding.id == "helm-uninstalling") finding.severity = Severity::warning;
  return finding;
}

Finding unknown_controller(Severity severity) {
  return {.id = "check-not-run",
          .severity = severity,
          .message = "Not checked, since it cannot be read: which controller manages this release, "
                     "and whether it is changing the release now."};
}

Finding describe_kept_history(const Release& release) {
  return {.id = "name-in-use",
          .severity = Severity::note,
          .subject = release.id.text(),
          .message = "It was uninstalled, and its history was kept. `helm install` refuses the "
                     "name, and `helm upgrade` needs --install.",
          .fix = ways_out(release, {})};
}

std::optional<Finding> check_left_hooks(const Release& release, LiveObjects& objects) {
  const auto hooks =
      next_hooks_of(release, std::bind_front(&LiveObjects::is_cluster_wide, &objects));
  LiveState live;
  for (const auto& hook : hooks) {
    if (auto found = objects.find(hook.key, hook.object, release.id.ns))
      live.objects[hook.key] = {*found};
  }
  const LeftHooks left = find_left_hooks({}, hooks, live);
  if (left.in_the_way.empty()) return std::nullopt;
  Finding finding = left_hooks_finding(release.id, left);
  finding.severity = Severity::warning;
  return finding;
}

std::optional<Finding> check_hidden_prerelease(const ReleaseId& id, const Revision& deployed) {
  const auto version = chartcache::Version::try_parse(deployed.version);
  if (!version || !version->hides_prerelease()) return std::nullopt;
  const bool awaited = rancher::is_awaited(id);
  return Finding{
      .id = "hidden-prerelease",
      .severity = awaited ? Severity::warning : Severity::note,
      .subject = id.text(),
      .message = fmt::format(
          "{} is a prerelease, but SemVer treats it as the same version as its final build. {}",
          deployed.version,
          awaited ? "An upgrade to that build will hang."
                  : "A program that uses SemVer will skip the upgrade to that build."),
      .fix = awaited ? Fix{"Start this before Harvester's next upgrade, and leave it running:",
                           hook_ahead_of_upgrade()}
                     : Fix("Upgrade it by its exact version.")};
}

} // namespace reconcile
