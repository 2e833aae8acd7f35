#include "reconcile/plan/survey.hpp"

#include <algorithm>

#include "reconcile/plan/value_checks.hpp"

namespace reconcile {
namespace {

// One dead webhook hinders every release.
void add_new(Findings& findings, const Findings& more) {
  for (const auto& finding : more) {
    const auto is_same = [&](const Finding& other) {
      return other.id == finding.id && other.subject == finding.subject;
    };
    if (std::ranges::none_of(findings, is_same)) findings.push_back(finding);
  }
}

bool has_finding(const Findings& findings, FindingId id, const std::string& subject) {
  return std::ranges::any_of(
      findings, [&](const Finding& each) { return each.id == id && each.subject == subject; });
}

std::optional<Command> force_release_file(const Findings& obstacles, const Findings& all) {
  bool downgrades = false;
  bool defies_rancher = false;
  for (const auto& each : obstacles) {
    if (!has_finding(all, "target-mismatch", each.subject)) return std::nullopt;
    if (each.id == "target-mismatch") {
      defies_rancher = true;
    } else if (each.id == "release-ahead" || each.id == "version-unordered") {
      downgrades = true;
    } else {
      return std::nullopt;
    }
  }
  Command apply = next_command({"apply"});
  if (downgrades) apply.words.emplace_back("--allow-downgrade");
  if (defies_rancher) apply.words.emplace_back("--ignore-rancher");
  return apply;
}

// Each finding then names the one command that works for all releases.
void offer_forced_apply(const Findings& obstacles, Survey& survey) {
  survey.forced_apply = force_release_file(obstacles, survey.findings);
  if (!survey.forced_apply) return;
  for (auto& finding : survey.findings) {
    if (finding.id == "target-mismatch" || has_finding(obstacles, finding.id, finding.subject))
      finding.fix = way_past_release_file(*survey.forced_apply);
  }
}

} // namespace

bool Survey::is_outdated() const { return has_finding(findings, "targets-outdated", ""); }

std::vector<ReleaseSummary> Survey::summaries() const {
  std::vector<ReleaseSummary> all;
  for (const auto& release : releases) all.push_back(summarise(release));
  return all;
}

Survey make_survey(std::vector<AssessedRelease> releases, RancherView rancher,
                   const Policy& policy) {
  Survey survey{std::move(releases), std::move(rancher)};
  Findings stop_apply;
  for (const auto& each : survey.releases) {
    const Target& target = *each.target();
    const bool is_current = each.assessment.state == ReleaseState::current;
    const Findings obstacles = obstacles_of(each, survey.rancher, policy);
    const Findings mismatch = survey.rancher.compare_with_pin(
        target, each.release, each.upgrades() && !policy.ignore_rancher);
    append(survey.findings, obstacles);
    append(survey.findings, mismatch);
    if (!is_current)
      add_new(survey.findings, survey.rancher.forecast_findings(target, each.release));
    append(survey.findings, check_stored_values(each));

    if (!is_current || !obstacles.empty()) survey.work_to_do = true;
    std::ranges::remove_copy_if(obstacles, std::back_inserter(stop_apply),
                                &Finding::apply_cures_it);
    append(stop_apply, blockers_in(mismatch));
  }
  add_new(survey.findings, survey.rancher.outages);
  append(stop_apply, survey.rancher.outages);
  std::ranges::copy_if(survey.findings, std::back_inserter(stop_apply),
                       [](const Finding& each) { return each.id == "rancher-not-ready"; });
  survey.apply_can_do_it = stop_apply.empty();
  if (!survey.apply_can_do_it && !survey.rancher.targets_version.empty())
    offer_forced_apply(stop_apply, survey);
  for (auto& finding : survey.findings) {
    if (finding.apply_cures_it)
      finding.fix = {survey.apply_can_do_it ? "Run:" : "Once the other blockers are gone, run:",
                     next_command({"apply"})};
  }
  return survey;
}

} // namespace reconcile
