#include "reconcile/doctor/checks/releases.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/plan/pending.hpp"
#include "reconcile/rancher/owner.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

// An upgrade by hand would race the controller that manages the release.
Fix way_past_failure(const Release& release) {
  const ReleaseId& id = release.id;
  if (is_managed_by_fleet(release))
    return "Fix the cause. Fleet manages this release, and tries again.";
  if (id.ns == "kube-system" && id.name.starts_with("rke2-")) {
    return {"Fix the cause. RKE2 manages this release, and tries again in this Job:",
            kubectl_command({"-n", id.ns, "logs", "job/helm-install-" + id.name})};
  }
  return {"Fix the cause, and upgrade again:",
          own_command({"apply", "--target", id.text() + "=" + release.newest()->version, "--repo",
                       "SOURCE"})};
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

bool is_unfinished(Status status) { return is_pending(status) || status == Status::failed; }

std::optional<Finding> diagnose_release(const Release& release, io::Duration stale_after) {
  const Revision* newest = release.newest();
  if (newest == nullptr || !is_unfinished(newest->status)) return std::nullopt;
  if (!is_pending(newest->status)) return failed(release);
  Finding finding = pending_finding(release, stale_after, false);
  finding.severity = release.age() >= stale_after ? severity_in(release.id.ns) : Severity::note;
  return finding;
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
      .fix =
          awaited
              ? Fix{"When Harvester's upgrade waits for it, or beside that upgrade from its start:",
                    own_command({"hook"})}
              : Fix("Upgrade it by its exact version.")};
}

} // namespace reconcile
