#include "reconcile/doctor/checks/releases.hpp"

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/plan/obstacles.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

bool is_managed_by_fleet(const Release& release) {
  const std::string& name = release.id.name;
  return release.newest()->chart_annotations.has("fleet.cattle.io/bundle-id") ||
         name == "harvester" || name == "harvester-crd" || name == "fleet-agent-local" ||
         name.starts_with("mcc-");
}

Finding pending(const Release& release, io::Duration stale_after) {
  Finding finding = other_stuck_release(release);
  finding.severity = severity_in(release.id.ns);
  if (release.age() >= stale_after) return finding;
  finding.severity = Severity::note;
  finding.message = describe_pending(release) + " Its Helm may still be at work.";
  finding.fix = "Look again in a few minutes.";
  return finding;
}

// An upgrade by hand would race the controller that manages the release.
std::string way_past_failure(const Release& release) {
  const ReleaseId& id = release.id;
  if (is_managed_by_fleet(release))
    return "Mend the cause. Fleet manages this release, and tries again.";
  if (id.ns == "kube-system" && id.name.starts_with("rke2-")) {
    return "Mend the cause. RKE2 manages this release, and tries again in this Job:\n"
           "  kubectl -n kube-system logs job/helm-install-" +
           id.name;
  }
  return "Mend the cause, and upgrade again:\n  " +
         io::shell_command({"helm-reconcile", "apply", "--target",
                            id.text() + "=" + release.newest()->version, "--repo", "SOURCE"});
}

Finding failed(const Release& release) {
  const Revision& newest = *release.newest();
  return {.id = "helm-failed",
          .severity = Severity::warning,
          .subject = release.id.text(),
          .message =
              fmt::format("Revision {} has failed, and {}.", newest.number,
                          release.deployed() == nullptr ? "none is deployed"
                                                        : "the cluster may run what it left"),
          .evidence = excerpt(Mask(release)(newest.description)),
          .fix = way_past_failure(release)};
}

} // namespace

Finding other_stuck_release(const Release& release) {
  Finding finding{.id = "helm-pending",
                  .severity = Severity::warning,
                  .subject = release.id.text(),
                  .message = describe_pending(release)};
  const std::string name_it =
      fmt::format("  helm-reconcile apply --target {}=VERSION --repo SOURCE", release.id.text());
  if (is_managed_by_fleet(release)) {
    finding.message += " Fleet manages this release and cannot get past that. It is not among the "
                       "targets, so it is left alone.";
    finding.fix = "Roll it back to its last deployed revision; Fleet then deploys it again:\n" +
                  rollback_command(release.id, release.deployed());
  } else {
    finding.message += " It is not among the targets, so it is left alone.";
    finding.fix = "Make it a target:\n" + name_it;
  }
  return finding;
}

bool is_unfinished(Status status) { return is_pending(status) || status == Status::failed; }

std::optional<Finding> diagnose_release(const Release& release, io::Duration stale_after) {
  const Revision* newest = release.newest();
  if (newest == nullptr || !is_unfinished(newest->status)) return std::nullopt;
  return is_pending(newest->status) ? pending(release, stale_after) : failed(release);
}

std::optional<Finding> check_hidden_prerelease(const ReleaseId& id, const Revision& deployed) {
  const auto version = chartcache::Version::try_parse(deployed.version);
  if (!version || !version->hides_prerelease()) return std::nullopt;
  const bool awaited = rancher::manages(id);
  return Finding{
      .id = "hidden-prerelease",
      .severity = awaited ? Severity::warning : Severity::note,
      .subject = id.text(),
      .message = fmt::format(
          "{} is a prerelease, and SemVer takes it for its final build. {}", deployed.version,
          awaited ? "An upgrade to that build will hang."
                  : "Whatever compares versions so will skip the upgrade to that build."),
      .fix = awaited ? "When Harvester's upgrade waits for it, or beside that upgrade from its "
                       "start:\n  helm-reconcile hook"
                     : "Upgrade it by its exact version."};
}

} // namespace reconcile
