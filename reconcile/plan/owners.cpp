#include "reconcile/plan/owners.hpp"

#include <fmt/core.h>

#include "reconcile/model/excerpt.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/rancher/values.hpp"

namespace reconcile {
namespace {

Fix way_to_unpause(const Owner& owner) {
  // A ManagedChart would write the field back into its Bundle.
  const std::string chart = owner.bundle ? owner.bundle->managed_chart : "";
  return {
      "A running Harvester upgrade pauses it on purpose, and goes on by itself. Otherwise, first:",
      kubectl_command(
          {"-n", owner.ns, "patch",
           chart.empty() ? "bundles.fleet.cattle.io" : "managedcharts.management.cattle.io",
           chart.empty() ? owner.name : chart, "--type", "merge", "-p",
           R"({"spec":{"paused":false}})"})};
}

std::optional<Finding> why_fleet_cannot_sync(const Owner& owner, bool fleet_is_stuck) {
  const auto because = [](const std::string& reason, const Fix& fix) {
    return Finding{.id = "fleet-cannot-sync",
                   .severity = Severity::warning,
                   .message = "Fleet is not asked to deploy it again: " + reason + ".",
                   .fix = fix};
  };
  if (!owner.bundle) {
    return because("its Bundle was not found on this cluster",
                   "If another Rancher manages this cluster, raise spec.forceSyncGeneration of the "
                   "Bundle there.");
  }
  if (fleet_is_stuck) {
    return because("Fleet's own release is stuck",
                   {"Repair that first:", own_command({"repair", "cattle-fleet-system/fleet"})});
  }
  switch (owner.bundle->pause) {
    case FleetBundle::Pause::none: break;
    case FleetBundle::Pause::bundle:
      return because("the Bundle " + owner.name + " is paused", way_to_unpause(owner));
    case FleetBundle::Pause::cluster:
      return because("Fleet's Cluster " + owner.bundle->cluster + " is paused",
                     {"If it need not be paused any more, first:",
                      kubectl_command({"-n", owner.ns, "patch", "clusters.fleet.cattle.io",
                                       owner.bundle->cluster, "--type", "merge", "-p",
                                       R"({"spec":{"paused":false}})"})});
    case FleetBundle::Pause::schedule:
      return because(
          "a Schedule does not allow it now",
          {"Fleet deploys at the Schedule's next time. To see that:",
           kubectl_command({"-n", owner.ns, "get", "schedules.fleet.cattle.io", "-o", "wide"})});
  }
  return std::nullopt;
}

bool owner_has_work(const ReleaseFacts& facts) {
  const bool is_sound = facts.assessment.state == ReleaseState::current ||
                        facts.assessment.state == ReleaseState::failed;
  return facts.changes_records() ||
         (is_sound && facts.owner.bundle && !facts.owner.bundle->problem.empty());
}

Findings guard_fleet(const ReleaseFacts& facts, bool fleet_is_stuck) {
  Findings findings;
  if (!owner_has_work(facts)) return findings;
  if (auto finding = why_fleet_cannot_sync(facts.owner, fleet_is_stuck)) {
    if (!facts.changes_records()) finding->severity = Severity::blocker;
    findings.push_back(std::move(*finding));
  }
  if (const auto& bundle = facts.owner.bundle; bundle && !bundle->problem.empty()) {
    findings.push_back({.id = "bundle-error",
                        .severity = Severity::note,
                        .message = "Its Fleet Bundle is not ready.",
                        .evidence = excerpt(facts.mask()(bundle->problem))});
  }
  return findings;
}

Findings guard_helm_controller(const ReleaseFacts& facts) {
  const Owner& owner = facts.owner;
  const bool ends_failed = facts.change.verb == Verb::unlock ||
                           (facts.stays() && facts.assessment.state == ReleaseState::failed);
  Findings findings;
  if (owner.uninstalls_failed_release() && facts.change.verb == Verb::unlock) {
    findings.push_back(
        {.id = "owner-forbids",
         .message = owner.text() +
                    " manages this release, and uninstalls it when it is marked as failed."});
  } else if (owner.minds_failed_release() && ends_failed) {
    findings.push_back(failed_release_warning(facts.release, owner));
  }
  if (owner.job.state == HelmJob::State::gave_up) {
    findings.push_back(
        {.id = "owner-gave-up",
         .severity = Severity::warning,
         .message = owner.text() + " has stopped trying: its Job has failed too often.",
         .fix = {"Once the release is deployed again, delete the Job. The controller then makes a "
                 "new one:",
                 kubectl_command({"-n", owner.ns, "delete", "job", owner.job.name})}});
  }
  return findings;
}

Findings guard_ranchers_values(const ReleaseFacts& facts) {
  const io::Strings lost = values_lost_by_rancher(facts.release);
  if (facts.change.verb != Verb::unlock || lost.empty()) return {};
  return {{.id = "owner-forbids",
           .message = "Rancher manages this release. Over a revision that is marked as failed, its "
                      "next upgrade drops your values.",
           .evidence = "set in the values: " + excerpt(io::join(lost, ", ")),
           .fix = {"Go back to the deployed revision instead:",
                   own_command({"repair", facts.id().text()})}}};
}

Findings guard_flux(const ReleaseFacts& facts) {
  const Owner& owner = facts.owner;
  const Revision& newest = *facts.release.newest();
  // Flux cannot close a working copy, or rewrite a removed API.
  if (owner.flux.is_watched && is_pending(newest.status) && !is_working_copy(newest) &&
      facts.change.apis.rewritten.empty()) {
    return {{.id = "owner-forbids",
             .message = owner.text() + " manages this release, and would undo what `repair` does.",
             .fix = ways_out(facts.release, owner)}};
  }
  if (!owner.flux.is_stalled) return {};
  return {{.id = "owner-gave-up",
           .severity = Severity::warning,
           .message = owner.text() + " has stopped trying.",
           .fix = {"When the cause is gone, make it try again:", wake_flux(facts.release, owner)}}};
}

} // namespace

bool should_ask_owner(const ReleaseFacts& facts) {
  const Owner& owner = facts.owner;
  if (!facts.change.asks_owner || facts.uninstalls() || !owner_has_work(facts)) return false;
  return owner.kind == Owner::Kind::fleet
             ? !why_fleet_cannot_sync(owner, false)
             : owner.kind == Owner::Kind::rancher && !owner.name.empty();
}

Findings guard_owner_of_repair(const ReleaseFacts& facts, bool fleet_is_stuck) {
  if (facts.uninstalls() && facts.owner.kind != Owner::Kind::none) {
    return {{.id = "owner-may-undo",
             .severity = Severity::warning,
             .message = facts.owner.text() + " manages this release, and may install it again."}};
  }
  switch (facts.owner.kind) {
    case Owner::Kind::fleet: return guard_fleet(facts, fleet_is_stuck);
    case Owner::Kind::helm_controller: return guard_helm_controller(facts);
    case Owner::Kind::flux: return guard_flux(facts);
    case Owner::Kind::rancher: return guard_ranchers_values(facts);
    case Owner::Kind::none: break;
  }
  return {};
}

Finding failed_release_warning(const Release& release, const Owner& owner) {
  return {.id = "owner-gave-up",
          .severity = Severity::warning,
          .subject = release.id.text(),
          .message = fmt::format(
              "{} manages this release, and {} while it is marked as failed.", owner.text(),
              owner.uninstalls_failed_release() ? "may uninstall it" : "does not upgrade it"),
          .fix = ways_out(release, owner)};
}

Finding refuse_return_to_fleet(const Revision& goal, const ReleaseId& id) {
  return {.id = "owner-forbids",
          .message =
              fmt::format("Fleet wrote revision {}, and now has no BundleDeployment {} here. After "
                          "a rollback to it, Fleet's agent would uninstall the release.",
                          goal.number, excerpt(fleet_deployment_of(goal))),
          .fix = {"Upgrade to that chart version instead. Its values are:",
                  helm_command({"get", "values", id.name, "-n", id.ns, "--revision",
                                std::to_string(goal.number)})}};
}

Finding held_finding(const ReleaseId& id, const std::string& evidence) {
  return {.id = "job-held",
          .severity = Severity::warning,
          .subject = id.text(),
          .message = "helm-reconcile has held helm-controller for its work on this release. Until "
                     "that ends, helm-controller deploys nothing here.",
          .evidence = excerpt(evidence),
          .fix = {"If no helm-reconcile is running, this finishes the work and ends the hold:",
                  own_command({"repair", id.text()})}};
}

} // namespace reconcile
