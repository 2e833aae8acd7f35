#include "reconcile/plan/survey.hpp"

#include <fmt/core.h>

#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/value_checks.hpp"
#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

Fix start_hook_first(const io::Strings& flags = {}) {
  Command hook = hook_ahead_of_upgrade();
  hook.words.insert(hook.words.end(), flags.begin(), flags.end());
  return {"To prevent that, start this before the upgrade, and leave it running:", hook};
}

// Rancher puts back a version that it pins exactly, if it can tell the two apart.
bool will_be_downgraded(const AssessedRelease& each, const RancherView& rancher) {
  if (!rancher::manages(each.id()) || rancher::chart_of(each.id())->is_minimum) return false;
  const auto deployed = chartcache::Version::try_parse(each.release.last_good()->version);
  return rancher.sees_candidates_of(each.id()) == true ||
         (deployed && compare_semver(*deployed, each.target()->version) != chartcache::Order::same);
}

// Nothing if the new Rancher gets past it.
std::optional<Finding> as_seen_before(Finding obstacle, const AssessedRelease& each,
                                      const RancherView& rancher) {
  const FindingId id = obstacle.id;
  if (id == "helm-pending" || id == "helm-failed" || id == "helm-uninstalling") {
    obstacle = stuck_finding(each.release, each.owner, each.writer);
    if (id == "helm-failed") obstacle.severity = Severity::warning;
  } else if (id == "rancher-skip-prerelease") {
    obstacle.fix = start_hook_first();
  } else if (id == "release-ahead" || id == "version-unordered") {
    if (will_be_downgraded(each, rancher)) return std::nullopt;
    obstacle.fix = start_hook_first({"--allow-downgrade"});
  }
  obstacle.apply_cures_it = false;
  return obstacle;
}

// Harvester's build sorts a release candidate above its final version.
std::optional<Finding> check_named_candidate(const Target& target, const RancherView& rancher) {
  if (!rancher::is_awaited(target.id) || !target.version.hides_prerelease() ||
      io::contains(rancher.targets_version, "-"))
    return std::nullopt;
  return Finding{
      .id = "target-mismatch",
      .subject = target.id.text(),
      .message = fmt::format("The release file names a release candidate, and a final Rancher, {}. "
                             "That one is expected to install the final version.",
                             rancher.targets_version),
      .fix = "Use another ISO. Or start the upgrade, and run `status` with no file when it hangs: "
             "it then prints the command that installs the candidate."};
}

} // namespace

bool is_before_upgrade(const TargetSet& targets, const RancherView& rancher) {
  if (!targets.upgrade.is_idle()) return false;
  const std::string& from = targets.upgrade.from;
  const std::string to = targets.harvester ? targets.harvester->version : "";
  if (!from.empty() && !to.empty() && from != to) return true;
  const bool is_harvester = !from.empty() || !to.empty();
  return is_harvester && !rancher.settings.version.empty() && !rancher.is_at_targets_version();
}

Survey survey_before_upgrade(std::vector<AssessedRelease> releases, RancherView rancher,
                             const Policy& policy) {
  Survey survey{
      .releases = std::move(releases), .rancher = std::move(rancher), .apply_can_do_it = false};
  for (const auto& each : survey.releases) {
    for (auto& obstacle : obstacles_of(each, survey.rancher, policy)) {
      if (auto finding = as_seen_before(std::move(obstacle), each, survey.rancher))
        survey.findings.push_back(std::move(*finding));
    }
    if (auto finding = check_named_candidate(*each.target(), survey.rancher))
      survey.findings.push_back(std::move(*finding));
    append(survey.findings, check_stored_values(each));
    if (each.assessment.state != ReleaseState::current) survey.work_to_do = true;
  }
  return survey;
}

} // namespace reconcile
