#include "reconcile/plan/plan.hpp"

#include <algorithm>

#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/pruned_fields.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/survey.hpp"
#include "reconcile/plan/unused_claims.hpp"
#include "reconcile/plan/value_checks.hpp"
#include "reconcile/plan/value_names.hpp"
#include "reconcile/plan/write_guards.hpp"

namespace reconcile {
namespace {

// While it is down it may refuse the other releases' objects, and its upgrade is what fixes it.
bool is_dead_webhook(const ReleasePlan& release) {
  const ReleaseFacts& facts = release.facts;
  if (!facts.upgrades() || !facts.activity || facts.activity->unready_workloads.empty())
    return false;
  const auto registers_webhook = [](const auto& entry) {
    return entry.first.kind.ends_with("WebhookConfiguration");
  };
  return rancher::is_webhook(facts.id()) ||
         (facts.inspection &&
          std::ranges::any_of(facts.inspection->wanted.objects, registers_webhook));
}

Findings check_idle_workloads(const ReleaseFacts& facts) {
  if (!facts.stays() || facts.assessment.state != ReleaseState::current || !facts.activity ||
      facts.activity->unready_workloads.empty())
    return {};
  return {{.id = "workload-not-ready",
           .severity = Severity::warning,
           .message = "The release is at its target, but not all its workloads are ready.",
           .evidence = io::join(facts.activity->unready_workloads, "\n"),
           .fix = {"Look at its pods:", kubectl_command({"-n", facts.id().ns, "get", "pods"})}}};
}

Findings guard_data(const ReleaseFacts& facts, const Steps& steps, const WantedBy& wanted_by,
                    const Policy& policy) {
  const std::optional<Effect> effect = effect_of(facts, steps);
  Findings findings;
  for (const auto& step : steps)
    append(findings, guard_deletions(step, facts, effect, wanted_by, policy));
  if (!effect || !facts.inspection) return findings;
  const Step& step = *last_helm_step(steps);
  append(findings, guard_claims_in_use(*effect, policy));
  // Where Helm stopped in the rehearsal, the manifest was rendered with no answer to `lookup`.
  if (step.is_rehearsed() || step.action == Action::rollback)
    append(findings, guard_secrets(*effect, policy));
  append(findings, guard_addresses(*effect, policy));
  append(findings, guard_crd_fields(facts.inspection->live));
  append(findings, guard_values(*effect));
  return findings;
}

Findings judge(const ReleasePlan& release, const Findings& of_writes, const ClusterFacts& cluster,
               const WantedBy& wanted_by, const Policy& policy) {
  const ReleaseFacts& facts = release.facts;
  Findings findings = obstacles_of(facts, cluster.rancher, policy);
  for (auto& finding : findings) {
    // A blocker that the steps fix is only a note.
    if (finding.apply_cures_it) finding.severity = Severity::note;
  }
  append(findings, facts.findings);
  if (facts.change.guard) facts.change.guard(facts, policy, findings);
  append(findings, guard_release(facts, release.steps, cluster, policy));

  append(findings, guard_running_hooks(facts));
  append(findings, warn_of_recreation(facts));
  append(findings, of_writes);
  append(findings, guard_data(facts, release.steps, wanted_by, policy));
  append(findings, warn_of_script_limits(facts, release.steps));
  if (const Target* target = facts.target())
    append(findings, cluster.rancher.compare_with_pin(*target, facts.release,
                                                      facts.upgrades() && !policy.ignore_rancher));
  append(findings, facts.chart ? check_values(facts, *facts.chart) : check_stored_values(facts));
  append(findings, check_idle_workloads(facts));
  for (auto& finding : findings) finding.fix = finding.fix + way_to_change_values(facts, finding);
  return with_subject(facts.id().text(), findings);
}

Findings judge_after(const Prerequisites& earlier, ReleasePlan& release, const WantedBy& wanted_by,
                     const ClusterFacts& cluster, const Policy& policy) {
  const WriteCheck writes = guard_writes(release.facts, release.steps, earlier, policy);
  release.waits_for_earlier = writes.waits_for_earlier;
  release.changes = summarise_changes(release.facts, release.steps, policy);
  return judge(release, writes.findings, cluster, wanted_by, policy);
}

WantedBy wanted_by_all(const Plan& plan) {
  WantedBy wanted_by;
  for (const auto& release : plan.releases) add_wanted_objects(wanted_by, release.facts);
  return wanted_by;
}

} // namespace

bool ReleasePlan::waits_for_rancher() const {
  return !facts.stays() && facts.change.waits_for_rancher && rancher::manages(id());
}

bool Plan::has_steps() const {
  return std::ranges::any_of(releases, [](const ReleasePlan& each) { return !each.steps.empty(); });
}

bool Plan::changes_something() const {
  return std::ranges::any_of(releases, [](const ReleasePlan& each) {
    if (!each.facts.change.line || !each.facts.upgrades() ||
        each.facts.assessment.state != ReleaseState::current)
      return !each.steps.empty();
    return !each.changes.added.empty() || !each.changes.changed.empty() ||
           !have_same_content(*each.facts.goal_revision(), *each.facts.release.newest());
  });
}

std::vector<ReleaseSummary> Plan::summaries() const {
  std::vector<ReleaseSummary> all;
  for (const auto& release : releases) all.push_back(summarise(release.facts));
  return all;
}

Plan make_plan(std::vector<ReleasePlan> releases, const ClusterFacts& cluster,
               const Policy& policy) {
  Plan plan{.releases = std::move(releases), .cluster = cluster};
  std::ranges::stable_partition(plan.releases, is_dead_webhook);
  const WantedBy wanted_by = wanted_by_all(plan);

  Prerequisites earlier;
  for (auto& release : plan.releases) {
    const ReleaseFacts& facts = release.facts;
    append(plan.findings, judge_after(earlier, release, wanted_by, cluster, policy));
    earlier.add(facts, release.steps);
    earlier.repairs_webhook = earlier.repairs_webhook || is_dead_webhook(release);
  }
  if (std::ranges::any_of(plan.releases, &ReleasePlan::waits_for_rancher))
    append(plan.findings, guard_cluster(cluster, policy));
  append(plan.findings, cluster.findings);
  return plan;
}

Findings judge_again(Plan& plan, std::size_t index, const Policy& policy) {
  return judge_after({}, plan.releases.at(index), wanted_by_all(plan), plan.cluster, policy);
}

} // namespace reconcile
