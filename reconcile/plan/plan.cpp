#include "reconcile/plan/plan.hpp"

#include <algorithm>

#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/diff.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/plan/obstacles.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/value_checks.hpp"
#include "reconcile/plan/write_guards.hpp"
#include "reconcile/rancher/forecast.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

// While it is down it may refuse the other releases' objects, and its upgrade is what mends it.
bool is_dead_webhook(const ReleaseEvidence& evidence) {
  if (evidence.course != Course::upgrade || evidence.unready_workloads.empty()) return false;
  const auto registers_webhook = [](const auto& entry) {
    return entry.first.kind.ends_with("WebhookConfiguration");
  };
  return rancher::is_webhook(evidence.target.id) ||
         (evidence.wanted && std::ranges::any_of(evidence.wanted->objects, registers_webhook));
}

// In a plan, what the steps cure is only the reason for them.
Findings obstacles_in_plan(const ReleaseEvidence& evidence, const Policy& policy) {
  Findings findings;
  for (auto& [finding, curable] : obstacles_of(evidence, policy)) {
    if (curable) {
      finding.severity = Severity::note;
      finding.fix.clear();
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

Findings check_idle_workloads(const ReleaseEvidence& evidence) {
  if (evidence.course != Course::stay || evidence.unready_workloads.empty()) return {};
  return {{.id = "workload-not-ready",
           .severity = Severity::warning,
           .subject = evidence.target.id.text(),
           .message = "The release is at its target, but not all its workloads are ready.",
           .evidence = io::join(evidence.unready_workloads, "\n"),
           .fix = "Look at its pods:\n  kubectl -n " + evidence.target.id.ns + " get pods"}};
}

} // namespace

bool ReleasePlan::has_step(Action action) const {
  return std::ranges::count(steps, action, &Step::action) > 0;
}

bool Plan::has_steps() const {
  return std::ranges::any_of(releases, [](const ReleasePlan& each) { return !each.steps.empty(); });
}

Plan make_plan(std::vector<ReleaseEvidence> releases, const ClusterEvidence& cluster,
               const Policy& policy) {
  std::ranges::stable_partition(releases, is_dead_webhook);
  Plan plan;
  bool changes_ranchers_releases = false;
  const WantedBy wanted_by = who_wants_what(releases);
  Prerequisites earlier;
  for (auto& evidence : releases) {
    std::vector<Step> steps = steps_for(evidence, policy);
    append(plan.findings, obstacles_in_plan(evidence, policy));
    append(plan.findings, evidence.findings);
    append(plan.findings, guard_release(evidence, steps, cluster, policy));
    WriteCheck writes = guard_writes(evidence, earlier, policy);
    for (auto& finding : writes.findings) finding.subject = evidence.target.id.text();
    append(plan.findings, writes.findings);
    for (const auto& step : steps)
      append(plan.findings, guard_deletions(step, evidence, wanted_by, policy));
    earlier.add(evidence);
    earlier.repairs_webhook = earlier.repairs_webhook || is_dead_webhook(evidence);
    append(plan.findings, compare_with_ranchers_pin(evidence, policy));
    append(plan.findings, check_values(evidence));
    append(plan.findings, check_idle_workloads(evidence));
    if (evidence.course != Course::stay && rancher::manages(evidence.target.id)) {
      changes_ranchers_releases = true;
    }
    Changes changes = summarise_changes(evidence, steps);
    if (policy.with_diff) changes.diff = diff_manifests(evidence);
    plan.releases.push_back(
        {std::move(evidence), std::move(steps), std::move(changes), writes.waits_for_earlier});
  }
  append(plan.findings, guard_cluster(cluster, changes_ranchers_releases, policy));
  append(plan.findings, cluster.findings);
  return plan;
}

Survey make_survey(std::vector<ReleaseEvidence> releases, const Findings& more,
                   const Policy& policy) {
  Survey survey{.apply_can_do_it = true};
  for (auto& evidence : releases) {
    const auto obstacles = obstacles_of(evidence, policy);
    for (const auto& [finding, curable] : obstacles) {
      survey.plan.findings.push_back(finding);
      if (!curable) survey.apply_can_do_it = false;
    }
    const Findings mismatch = compare_with_ranchers_pin(evidence, policy);
    if (deciding_blocker(mismatch) != nullptr) survey.apply_can_do_it = false;
    append(survey.plan.findings, mismatch);
    append(survey.plan.findings, forecast_findings(evidence));
    append(survey.plan.findings, check_values(evidence));
    if (evidence.assessment.state != State::current || !obstacles.empty()) survey.work_to_do = true;
    survey.plan.releases.push_back({std::move(evidence)});
  }
  append(survey.plan.findings, more);
  return survey;
}

} // namespace reconcile
