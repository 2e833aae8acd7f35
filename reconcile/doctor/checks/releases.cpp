#include "reconcile/doctor/checks/releases.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/plan/obstacles.hpp"
#include "reconcile/plan/pending.hpp"
#include "reconcile/rancher/owner.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

// An upgrade by hand would race the controller that manages the release.
Fix way_past_failure(const Release& release, const Owner& owner) {
  if (owner.kind == Owner::Kind::helm_controller && !owner.name.empty()) {
    return Fix{owner.uninstalls_failed_release()
                   ? "Its next Job uninstalls a failed release. Its log has the cause:"
                   : "Its Job's log has the cause:",
               kubectl_command({"-n", owner.ns, "logs", "job/" + owner.job.name})} +
           repair_fix(release, owner);
  }
  if (owner.kind != Owner::Kind::none)
    return Fix("Fix the cause first.") + repair_fix(release, owner);
  const bool may_go_back =
      release.is_from_listing ? release.newest()->number > 1 : was_deployed(*release.last_good());
  return Fix("Fix the cause, and upgrade again. Or, for a deployed revision without an upgrade:") +
         Fix{own_command(
             {"repair", release.id.text(), "--strategy", may_go_back ? "rollback" : "finish"})};
}

Finding failed(const Release& release, const Owner& owner) {
  const Revision& newest = *release.newest();
  return {.id = "helm-failed",
          .severity = Severity::warning,
          .subject = release.id.text(),
          .message = fmt::format(
              "Revision {} has failed, and {}.{}", newest.number,
              release.deployed() == nullptr && !release.is_from_listing
                  ? "none is deployed"
                  : "the cluster may run what it left",
              owner.kind == Owner::Kind::none ? "" : " " + owner.text() + " manages it."),
          .evidence = excerpt(Mask(release)(newest.description)),
          .fix = way_past_failure(release, owner)};
}

} // namespace

bool is_unfinished(Status status) {
  return is_pending(status) || status == Status::failed || status == Status::uninstalling;
}

std::optional<Finding> diagnose_release(const Release& release, const Controllers& controllers,
                                        const Policy& policy) {
  const Revision* newest = release.newest();
  if (newest == nullptr || !is_unfinished(newest->status)) return std::nullopt;
  if (newest->status == Status::uninstalling) {
    Finding finding =
        uninstalling_finding(release, fmt::format("revision {} is uninstalling", newest->number));
    finding.severity = Severity::warning; // Its Helm may still be at work.
    return finding;
  }
  if (!is_pending(newest->status)) return failed(release, controllers.owner);
  Finding finding = pending_finding_for_other(release, controllers, policy);
  if (finding.severity != Severity::note) finding.severity = severity_in(release.id.ns);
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
