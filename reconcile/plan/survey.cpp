#include "reconcile/plan/survey.hpp"

#include <algorithm>

#include "reconcile/plan/obstacles.hpp"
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

} // namespace

std::vector<ReleaseSummary> Survey::summaries() const {
  std::vector<ReleaseSummary> all;
  for (const auto& release : releases) all.push_back(summarise(release));
  return all;
}

Survey make_survey(std::vector<AssessedRelease> releases, RancherView rancher,
                   const Policy& policy) {
  Survey survey{std::move(releases), std::move(rancher)};
  for (const auto& each : survey.releases) {
    const Target& target = *each.target();
    const bool is_current = each.assessment.state == State::current;
    const Findings obstacles = obstacles_of(each, survey.rancher, policy);
    const Findings mismatch = survey.rancher.compare_with_pin(
        target, each.release, each.move == Move::upgrade && !policy.ignore_rancher);
    append(survey.findings, obstacles);
    append(survey.findings, mismatch);
    if (!is_current)
      add_new(survey.findings, survey.rancher.forecast_findings(target, each.release));
    append(survey.findings, check_stored_values(each));

    if (!is_current || !obstacles.empty()) survey.work_to_do = true;
    if (!std::ranges::all_of(obstacles, &Finding::apply_cures_it) ||
        deciding_blocker(mismatch) != nullptr)
      survey.apply_can_do_it = false;
  }
  if (std::ranges::count(survey.findings, FindingId("rancher-not-ready"), &Finding::id) > 0)
    survey.apply_can_do_it = false;
  for (auto& finding : survey.findings) {
    if (finding.apply_cures_it)
      finding.fix = {survey.apply_can_do_it ? "Run:" : "Once the other blockers are gone, run:",
                     next_command({"apply"})};
  }
  return survey;
}

} // namespace reconcile
