#include "reconcile/plan/obstacles.hpp"

#include <fmt/core.h>

#include "reconcile/rancher/forecast.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;

Obstacle pending(const ReleaseEvidence& evidence, const Policy& policy) {
  const auto age = evidence.release.age();
  const bool stale = age && *age >= policy.stale_after;
  Finding finding{.id = "helm-pending",
                  .message = describe_pending(evidence.release),
                  .evidence = evidence.assessment.reason,
                  .fix = run_apply,
                  .fault = io::Fault::busy};
  finding.message += rancher::manages(evidence.target.id)
                         ? " Rancher will not fix this: it skips pending releases."
                         : " Helm refuses to upgrade a pending release.";
  if (!age) {
    finding.fix =
        "Run this against the cluster: a listing cannot tell whether Helm is still at work.";
  } else if (!stale) {
    finding.message += " Its Helm may still be at work.";
    finding.fix = fmt::format("Try again in {}, when it counts as abandoned. If you know that its "
                              "Helm is dead, lower --stale-after.",
                              io::format_age(policy.stale_after - *age));
  }
  return {finding, stale};
}

Obstacle failed(const ReleaseEvidence& evidence) {
  const Revision* deployed = evidence.release.deployed();
  return {{.id = "helm-failed",
           .message = deployed == nullptr
                          ? "No revision is deployed."
                          : fmt::format("Revision {} is the deployed one, but the cluster may run "
                                        "what a later attempt left.",
                                        deployed->number),
           .evidence = evidence.assessment.reason,
           .fix = run_apply},
          true};
}

Obstacle missing(const ReleaseEvidence& evidence) {
  Finding finding{.id = "release-missing",
                  .message = "The release is not installed, and helm-reconcile installs nothing.",
                  .evidence = evidence.assessment.reason,
                  .fix =
                      "Check the cluster, the namespace and HELM_DRIVER, or leave the release out "
                      "with --only."};
  if (const Revision* newest = evidence.release.newest()) {
    finding.fix = "If it was not meant to go, bring it back with its values:\n" +
                  rollback_command(evidence.target.id, newest);
  } else if (evidence.from_listing) {
    finding.message = "The release is not in the listing.";
    finding.fix = "List every namespace and every state:\n"
                  "  helm list -A --deployed --failed --pending --uninstalling --superseded";
  }
  return {finding};
}

Obstacle uninstalling(const ReleaseEvidence& evidence) {
  const ReleaseId& id = evidence.target.id;
  return {
      {.id = "helm-uninstalling",
       .message = "Someone began to uninstall this release.",
       .evidence = evidence.assessment.reason,
       .fix = "Find out why. If no Helm is running and the release should stay, bring it back:\n" +
              rollback_command(id, evidence.release.newest())}};
}

Obstacle corrupt(const ReleaseId& id, const Revision& revision, const std::string& reason) {
  if (revision.is_too_large) {
    return {{.id = "record-too-large",
             .message = "Helm's record is larger than helm-reconcile can read. It may be valid.",
             .evidence = reason,
             .fix = "Do not delete it. Upgrade this release with Helm itself, and leave it out "
                    "here with --only."}};
  }
  const std::string record = record_name(id.name, revision.number);
  return {
      {.id = "helm-corrupt",
       .message = "Helm's record is corrupt, so the release's values and objects are unknown.",
       .evidence = reason,
       .fix = fmt::format("Restore the record from a backup. Failing that, save and delete it, "
                          "and check what `helm history` then shows (with HELM_DRIVER=configmap "
                          "it is a ConfigMap):\n"
                          "  kubectl -n {0} get secret {1} -o yaml > {1}.yaml\n"
                          "  kubectl -n {0} delete secret {1}",
                          id.ns, record)}};
}

Obstacle other_app_version(const ReleaseEvidence& evidence, const Policy& policy) {
  return {{.id = "app-version-mismatch",
           .message = fmt::format("The chart version is right, but {}. Harvester waits for both.",
                                  evidence.assessment.reason),
           .fix = "Correct the app version in the targets. Or, if a repository has a build of "
                  "this chart with that app version, add --reapply."},
          policy.reapply};
}

std::optional<Obstacle> hidden_prerelease(const ReleaseEvidence& evidence,
                                          const Revision& deployed) {
  const Target& target = evidence.target;
  const auto version = Version::try_parse(deployed.version);
  const Forecast forecast = forecast_for(evidence);
  if (!version || !rancher::manages(target.id) || forecast == Forecast::will_fix)
    return std::nullopt;
  if (compare_semver(*version, target.version) != Order::same) return std::nullopt;
  const bool certain = forecast == Forecast::never || target.id.name != rancher::webhook;
  return Obstacle{{.id = "rancher-skip-prerelease",
                   .message = fmt::format("Rancher{} will not fix this: it takes {} for {}.",
                                          certain ? "" : " up to 2.10.4, and 2.11.0,",
                                          version->upstream_text(), target.version.upstream_text()),
                   .fix = run_apply},
                  true};
}

std::optional<Obstacle> by_version(const ReleaseEvidence& evidence, const Policy& policy) {
  const Target& target = evidence.target;
  const Revision& base = *evidence.release.last_good();
  if (base.chart != target.chart) {
    return Obstacle{
        {.id = "chart-mismatch",
         .message = fmt::format("The release was made from the chart {}, and the target "
                                "names the chart {}. Helm would replace all its objects.",
                                base.chart, target.chart),
         .fix = fmt::format("If this is the right release, give `chart: {}` in a "
                            "targets file.",
                            base.chart)}};
  }
  const Order order = order_of(base, target);
  if (order == Order::same) return std::nullopt;
  if (order == Order::older) return hidden_prerelease(evidence, base);
  const bool ahead = order == Order::newer;
  std::string message = fmt::format("{} {} newer than the target, {}.", base.version,
                                    ahead ? "is" : "may be", target.version.text());
  if (rancher::manages(target.id) && target.match == Target::Match::exact) {
    message += " Harvester waits for the exact version, so this blocks it too.";
  }
  return Obstacle{{.id = ahead ? "release-ahead" : "version-unordered",
                   .message = message,
                   .fix = "Check the target. If it is right, add --allow-downgrade."},
                  policy.allow_downgrade};
}

std::optional<Obstacle> by_state(const ReleaseEvidence& evidence, const Policy& policy) {
  const Release& release = evidence.release;
  switch (evidence.assessment.state) {
    case State::missing: return missing(evidence);
    case State::uninstalling: return uninstalling(evidence);
    case State::other_app_version: return other_app_version(evidence, policy);
    case State::too_large:
    case State::corrupt: return corrupt(release.id, *release.newest(), evidence.assessment.reason);
    case State::pending:
    case State::failed:
      if (const Revision& base = *release.last_good(); !base.damage.empty()) {
        return corrupt(release.id, base,
                       fmt::format("revision {} cannot be read: {}", base.number, base.damage));
      }
      return evidence.assessment.state == State::pending ? pending(evidence, policy)
                                                         : failed(evidence);
    case State::current:
    case State::behind:
    case State::ahead:
    case State::unordered: break;
  }
  return std::nullopt;
}

} // namespace

std::vector<Obstacle> obstacles_of(const ReleaseEvidence& evidence, const Policy& policy) {
  std::vector<Obstacle> obstacles;
  if (auto obstacle = by_state(evidence, policy)) obstacles.push_back(std::move(*obstacle));
  if (evidence.course == Course::upgrade) {
    if (auto obstacle = by_version(evidence, policy)) obstacles.push_back(std::move(*obstacle));
  }
  if (!evidence.release.also_deployed.empty()) {
    obstacles.push_back({{.id = "helm-two-deployed",
                          .severity = Severity::warning,
                          .message = "More than one revision claims to be deployed: two Helms once "
                                     "ran at the same time.",
                          .fix = run_apply},
                         true});
  }
  for (auto& obstacle : obstacles) obstacle.finding.subject = evidence.target.id.text();
  return obstacles;
}

std::string rollback_command(const ReleaseId& id, const Revision* goal) {
  return fmt::format("  helm rollback {} {} --history-max 0 -n {}", id.name,
                     goal == nullptr ? "REVISION" : std::to_string(goal->number), id.ns);
}

std::string describe_pending(const Release& release) {
  const auto age = release.age();
  return fmt::format("Revision {} has been {}{}.", release.newest()->number,
                     name_of(release.newest()->status), age ? " for " + io::format_age(*age) : "");
}

} // namespace reconcile
