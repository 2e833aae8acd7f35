#include "reconcile/plan/survey.hpp"

#include <fmt/core.h>

#include "reconcile/plan/advice.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;

// For a release whose newest revision is pending, failed or uninstalling.
Finding stuck(const AssessedRelease& assessed) {
  const Release& release = assessed.release;
  const bool is_pending = assessed.assessment.state == ReleaseState::pending;
  // An upgrade would first mark the revision as failed.
  const bool may_go_on =
      !is_pending || !assessed.upgrades() || !assessed.owner.uninstalls_failed_release();
  const bool moves = may_go_on && !assessed.stays();
  Finding finding = stuck_finding(release, assessed.owner, assessed.writer,
                                  moves ? assessed.change.command : std::nullopt);
  if (finding.evidence.empty()) finding.evidence = assessed.assessment.reason;
  finding.apply_cures_it = (moves || finding.id == "helm-failed") &&
                           finding.fault != io::Fault::busy && release.last_good()->damage.empty();
  return finding;
}

Finding missing(const Release& release, const std::string& reason) {
  Finding finding{.id = "release-missing",
                  .message = "The release is not installed.",
                  .evidence = reason,
                  .fix = "Check the cluster, the namespace and HELM_DRIVER, or leave the release "
                         "out with --only."};
  if (release.newest() != nullptr) {
    finding.fix = ways_out(release, {});
  } else if (release.is_from_listing) {
    finding.message = "The release is not in the listing.";
    finding.fix = {"List every namespace and every state:",
                   helm_command({"list", "-A", "--deployed", "--failed", "--pending",
                                 "--uninstalling", "--superseded"})};
  }
  return finding;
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
  if (release.newest()->status == RevisionStatus::failed || is_skipped == false)
    return std::nullopt;
  const auto is_seen = rancher.sees_candidates_of(target.id);
  if (!is_skipped.has_value() && is_seen == true) return std::nullopt;
  const bool certain = is_skipped.has_value() || is_seen.has_value();
  return Finding{.id = "rancher-skip-prerelease",
                 .message = fmt::format(
                     "Rancher{} will not fix this. It thinks that {} and {} are the same version.",
                     certain ? "" : " up to 2.10.4, and 2.11.0,", version->upstream_text(),
                     target.version.upstream_text()),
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

// The user has named this very chart, so these only warn.
std::optional<Finding> by_chart(const Revision& to, const Release& release) {
  const Revision& good = *release.last_good();
  const auto version = Version::try_parse(to.version);
  if (!version || !was_deployed(good)) return std::nullopt;
  if (good.chart != to.chart) {
    return Finding{"chart-mismatch", Severity::warning, "",
                   fmt::format("The release was made from the chart {}, and this is the chart {}.",
                               good.chart, to.chart)};
  }
  if (order_of(good, {.version = *version}) != Order::newer) return std::nullopt;
  return Finding{"release-ahead", Severity::warning, "",
                 fmt::format("This is a downgrade, from {} to {}.", good.version, to.version)};
}

std::optional<Finding> by_state(const AssessedRelease& assessed, const Policy& policy) {
  const Release& release = assessed.release;
  const auto& [state, reason] = assessed.assessment;
  switch (state) {
    case ReleaseState::missing:
      if (!assessed.stays()) break; // The user has chosen a way out.
      return missing(release, reason);
    case ReleaseState::other_app_version: return other_app_version(reason, policy);
    case ReleaseState::uninstalling:
    case ReleaseState::too_large:
    case ReleaseState::corrupt:
    case ReleaseState::pending:
    case ReleaseState::failed: return stuck(assessed);
    case ReleaseState::current:
    case ReleaseState::behind:
    case ReleaseState::ahead:
    case ReleaseState::unordered: break;
  }
  return std::nullopt;
}

} // namespace

Findings obstacles_of(const AssessedRelease& assessed, const RancherView& rancher,
                      const Policy& policy) {
  Findings obstacles;
  if (auto obstacle = by_state(assessed, policy)) obstacles.push_back(std::move(*obstacle));
  if (assessed.upgrades()) {
    auto obstacle = assessed.target() != nullptr
                        ? by_version(*assessed.target(), assessed.release, rancher, policy)
                        : by_chart(*assessed.goal_revision(), assessed.release);
    if (obstacle) obstacles.push_back(std::move(*obstacle));
  }
  if (!assessed.release.also_deployed.empty()) {
    obstacles.push_back({.id = "helm-two-deployed",
                         .severity = Severity::warning,
                         .message = "More than one revision has the status deployed, because two "
                                    "Helm commands ran at the same time.",
                         .apply_cures_it = true});
  }
  for (auto& obstacle : obstacles) {
    if (obstacle.apply_cures_it) obstacle.fix = {};
  }
  return with_subject(assessed.id().text(), obstacles);
}

} // namespace reconcile
