#include "reconcile/plan/obstacles.hpp"

#include <fmt/core.h>

#include "reconcile/plan/pending.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;

Command bring_back(const ReleaseId& id) {
  return own_command({"repair", id.text(), "--strategy", "rollback"});
}

// The command that the user has run, or is about to.
Command command_for(const AssessedRelease& assessed) {
  if (assessed.is<Repair>()) return next_command({"repair", assessed.id().text()});
  return next_command({assessed.target() == nullptr ? "undo" : "apply"});
}

Finding pending(const AssessedRelease& assessed) {
  Finding finding =
      pending_finding(assessed.release, assessed.owner, assessed.writer, command_for(assessed));
  finding.evidence = assessed.assessment.reason;
  if (!assessed.writer.is_gone()) return finding;
  // The other commands would first mark the revision as failed.
  finding.apply_cures_it = assessed.is<Repair>() || !assessed.owner.uninstalls_failed_release();
  if (finding.apply_cures_it) return finding;
  finding.fault = io::Fault::refused;
  finding.fix = repair_fix(assessed.release, assessed.owner);
  return finding;
}

Finding failed(const Release& release, const Owner& owner, const std::string& reason) {
  const Revision* deployed = release.deployed();
  return {.id = "helm-failed",
          .message =
              release.is_from_listing
                  ? "The newest revision is not deployed, and the earlier ones are not known."
              : deployed == nullptr
                  ? "No revision is deployed."
                  : fmt::format("Revision {} is the deployed one, but the cluster may run "
                                "what a later attempt left.",
                                deployed->number),
          .evidence =
              reason + (owner.kind == Owner::Kind::none ? "" : "; its owner is " + owner.text()),
          .apply_cures_it = true};
}

Finding missing(const Release& release, const std::string& reason) {
  Finding finding{.id = "release-missing",
                  .message = "The release is not installed, and helm-reconcile installs nothing.",
                  .evidence = reason,
                  .fix = "Check the cluster, the namespace and HELM_DRIVER, or leave the release "
                         "out with --only."};
  if (release.newest() != nullptr) {
    finding.fix = {"If it was not meant to go, bring it back with its values:",
                   bring_back(release.id)};
  } else if (release.is_from_listing) {
    finding.message = "The release is not in the listing.";
    finding.fix = {"List every namespace and every state:",
                   helm_command({"list", "-A", "--deployed", "--failed", "--pending",
                                 "--uninstalling", "--superseded"})};
  }
  return finding;
}

Finding corrupt(const ReleaseId& id, const Revision& revision, const std::string& reason) {
  if (revision.is_too_large) {
    return {.id = "record-too-large",
            .message = "Helm's record is larger than helm-reconcile can read. It may be valid.",
            .evidence = reason,
            .fix = "Do not delete it. Upgrade this release with Helm itself, and leave it out here "
                   "with --only."};
  }
  const std::string record = record_name(id.name, revision.number);
  Command save = kubectl_command({"-n", id.ns, "get", "secret", record, "-o", "yaml"});
  save.output_file = record + ".yaml";
  return {
      .id = "helm-corrupt",
      .message = "Helm's record is corrupt, so the release's values and objects are unknown.",
      .evidence = reason,
      .fix = {
          "Restore the record from a backup. If there is none, save and delete it, and check what "
          "`helm history` then shows (with HELM_DRIVER=configmap it is a ConfigMap):",
          save, kubectl_command({"-n", id.ns, "delete", "secret", record})}};
}

Finding other_app_version(const std::string& reason, const Policy& policy) {
  return {.id = "app-version-mismatch",
          .message =
              fmt::format("The chart version is right, but {}. Harvester waits for both.", reason),
          .fix = "Correct the app version in the targets. Or, if a repository has a build of "
                 "this chart with that app version, add --reapply.",
          .apply_cures_it = policy.reapply};
}

std::optional<Finding> hidden_prerelease(const Target& target, const Release& release,
                                         const RancherView& rancher) {
  const Revision& deployed = *release.last_good();
  const auto version = Version::try_parse(deployed.version);
  const auto* chart = rancher::chart_of(target.id);
  if (!version || chart == nullptr || compare_semver(*version, target.version) != Order::same)
    return std::nullopt;
  // After a failed revision Rancher sees no deployed one, and compares nothing.
  const auto is_skipped = rancher.accepts(target.id, *version);
  if (release.newest()->status == Status::failed || is_skipped == false) return std::nullopt;
  const bool certain = is_skipped == true || chart->is_minimum;
  return Finding{.id = "rancher-skip-prerelease",
                 .message = fmt::format("Rancher{} will not fix this: it takes {} for {}.",
                                        certain ? "" : " up to 2.10.4, and 2.11.0,",
                                        version->upstream_text(), target.version.upstream_text()),
                 .apply_cures_it = true};
}

std::optional<Finding> by_version(const Target& target, const Release& release,
                                  const RancherView& rancher, const Policy& policy) {
  const Revision& base = *release.last_good();
  if (base.chart != target.chart) {
    return Finding{
        .id = "chart-mismatch",
        .message = fmt::format("The release was made from the chart {}, and the target "
                               "names the chart {}. Helm would replace all its objects.",
                               base.chart, target.chart),
        .fix = fmt::format("If this is the right release, give `chart: {}` in a targets file.",
                           base.chart)};
  }
  const Order order = order_of(base, target);
  if (order == Order::same) return std::nullopt;
  if (order == Order::older) return hidden_prerelease(target, release, rancher);

  const bool ahead = order == Order::newer;
  std::string message = fmt::format("{} {} newer than the target, {}.", base.version,
                                    ahead ? "is" : "may be", target.version.text());
  if (rancher::is_awaited(target.id) && target.match == Target::Match::exact) {
    message += " Harvester waits for the exact version, so this blocks it too.";
  }
  return Finding{.id = ahead ? FindingId("release-ahead") : "version-unordered",
                 .message = message,
                 .fix = "Check the target. If it is right, add --allow-downgrade.",
                 .apply_cures_it = policy.allow_downgrade};
}

std::optional<Finding> by_state(const AssessedRelease& assessed, const Policy& policy) {
  const Release& release = assessed.release;
  const auto& [state, reason] = assessed.assessment;
  switch (state) {
    case State::missing:
    case State::uninstalling:
      if (assessed.move == Move::rollback) break; // The user has asked for it back.
      return state == State::missing ? missing(release, reason)
                                     : uninstalling_finding(release, reason);
    case State::other_app_version: return other_app_version(reason, policy);
    case State::too_large:
    case State::corrupt: return corrupt(release.id, *release.newest(), reason);
    case State::pending:
    case State::failed:
      if (const Revision& base = *release.last_good(); !base.damage.empty()) {
        return corrupt(release.id, base,
                       fmt::format("revision {} cannot be read: {}", base.number, base.damage));
      }
      return state == State::pending ? pending(assessed) : failed(release, assessed.owner, reason);
    case State::current:
    case State::behind:
    case State::ahead:
    case State::unordered: break;
  }
  return std::nullopt;
}

} // namespace

Finding uninstalling_finding(const Release& release, const std::string& reason) {
  return {.id = "helm-uninstalling",
          .subject = release.id.text(),
          .message = "Someone began to uninstall this release.",
          .evidence = reason,
          .fix = {"Find out why. If no Helm is running and the release should stay, bring it back:",
                  bring_back(release.id)}};
}

Findings obstacles_of(const AssessedRelease& assessed, const RancherView& rancher,
                      const Policy& policy) {
  Findings obstacles;
  if (auto obstacle = by_state(assessed, policy)) obstacles.push_back(std::move(*obstacle));
  if (assessed.move == Move::upgrade) {
    if (auto obstacle = by_version(*assessed.target(), assessed.release, rancher, policy))
      obstacles.push_back(std::move(*obstacle));
  }
  if (!assessed.release.also_deployed.empty()) {
    obstacles.push_back(
        {.id = "helm-two-deployed",
         .severity = Severity::warning,
         .message =
             "More than one revision claims to be deployed: two Helms once ran at the same time.",
         .apply_cures_it = true});
  }
  for (auto& obstacle : obstacles) {
    if (obstacle.apply_cures_it) obstacle.fix = {};
  }
  return with_subject(assessed.id().text(), obstacles);
}

} // namespace reconcile
