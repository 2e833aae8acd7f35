#include "reconcile/apply/execute.hpp"

#include <algorithm>
#include <deque>
#include <fmt/core.h>
#include <span>
#include <thread>
#include <utility>

#include "chartcache/base/signals.hpp"
#include "reconcile/apply/steps.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/rancher/values.hpp"

namespace reconcile {
namespace {

// A plan of its own, which passes the guards like any other.
Findings rollback_after_failure(const ReleaseId& id, const Mark& mark, Services services,
                                const Leases& leases) {
  // After a signal it goes back too, but waits for nothing.
  if (io::take_stop_request()) services.policy.wait = false;
  Findings findings;
  try {
    const Plan plan = plan_rollback_after_failure(id, mark, services);
    if (!plan.has_steps()) return plan.findings;
    findings = blockers_in(plan.findings);
    if (!findings.empty()) throw io::Error(io::Fault::refused, "a guard refuses it");
    ReleaseRun run(plan.releases.front(), services, leases);
    perform(run, RunPhase::change);
    await_settled(run);
    findings.push_back(
        {.id = "rolled-back",
         .severity = Severity::note,
         .subject = id.text(),
         .message = fmt::format("It was rolled back to revision {}.", mark.previous)});
  } catch (const io::Error& error) {
    findings.push_back({.id = "rollback-failed",
                        .subject = id.text(),
                        .message = fmt::format("The rollback to revision {} did not finish: {}.",
                                               mark.previous, error.what()),
                        .fix = {"When the cause is gone:", own_command({"undo"})}});
  }
  return findings;
}

// Whether it has left a failed revision, over which Rancher would drop values.
bool has_put_values_at_risk(const ReleaseRun& run) {
  return run.chart != nullptr && run.seen.newest()->status == RevisionStatus::failed &&
         !values_lost_by_rancher(run.seen).empty();
}

// One run, under the Leases of its releases.
class Run {
 public:
  Run(Prepared& prepared, const Services& services, Leases& leases, RunResult& outcome)
      : prepared_(prepared), services_(services), leases_(leases), outcome_(outcome) {}

  const std::set<ReleaseId>& changed() const { return changed_; }
  // The last release as it was read after Helm had succeeded; else null.
  const Release* left_by_helm() const {
    return !runs_.empty() && runs_.back().helm_has_succeeded ? &runs_.back().seen : nullptr;
  }

  void perform_all() {
    for (const auto& release : prepared_.plan.releases) {
      if (!release.steps.empty() && !has_step(release.steps, Action::create_namespace))
        leases_.take(release.id());
    }
    try {
      for (std::size_t i = 0; i < prepared_.plan.releases.size(); ++i) {
        if (!prepared_.plan.releases[i].steps.empty()) change(i);
      }
      for (auto& run : runs_) attempt(run, [&] { await_settled(run); });
    } catch (...) {
      resume_after_failure();
      throw;
    }
    for (auto& run : runs_) track(run, [&] { perform(run, RunPhase::handover); });
  }

 private:
  void change(std::size_t index) {
    bring_up_to_date(index);
    ReleaseRun& run = runs_.emplace_back(prepared_.plan.releases[index], services_, leases_);
    if (prepared_.charts.contains(run.id())) run.chart = &prepared_.charts.at(run.id());
    run.mark = mark_for(prepared_, index);
    attempt(run, [&] { perform(run, RunPhase::change); });
  }

  void resume_after_failure() {
    for (const auto& release : prepared_.plan.releases) {
      if (!outcome_.changed || !has_step(release.steps, Action::resume_job)) continue;
      try {
        leases_.require_held(release.id());
        resume_owner(release.facts, services_, outcome_.findings);
      } catch (const io::Error&) {
        outcome_.findings.push_back(held_finding(release.id(), release.facts.owner.text()));
      }
    }
  }

  // Rehearses and guards the release again, unless the cluster is as the plan found it.
  void bring_up_to_date(std::size_t index) {
    const ReleasePlan& release = prepared_.plan.releases[index];
    const bool is_prepared = phase_of(release.steps.front().action) == RunPhase::preparation;
    // A chart can ask the cluster what it has, and so render otherwise after an earlier release.
    const bool may_differ =
        is_prepared || release.waits_for_earlier || (release.facts.chart && outcome_.changed);
    if (!may_differ && release.facts.change.line) return; // It was planned just now.
    // Where another writer has been at the history, the first step gives way to it.
    const bool needs_new_plan = io::during(release.id().text(), [&] {
      return is_unchanged(release.facts.release, services_.cluster.history.read(release.id())) &&
             (may_differ || !is_still_as_planned(release.facts));
    });
    if (is_prepared) {
      ReleaseRun run(release, services_, leases_);
      if (needs_new_plan) track(run, [&] { perform(run, RunPhase::preparation); });
      leases_.take(release.id());
    }
    if (needs_new_plan) io::during(release.id().text(), [&] { plan_anew(index); });
  }

  bool is_still_as_planned(const ReleaseFacts& facts) const {
    if (!facts.inspection) return true;
    const auto once = services_.cluster.api.read_once();
    Objects live;
    for (const auto& [key, each] : facts.inspection->live.objects) live.emplace(key, each.object);
    services_.cluster.objects.read_ahead(live, facts.id().ns);
    return is_as_inspected(facts, services_.cluster);
  }

  void plan_anew(std::size_t index) {
    for (const auto& earlier : std::span(prepared_.plan.releases).first(index)) {
      if (earlier.facts.inspection) await_crds(earlier.facts.inspection->wanted.objects, services_);
    }
    const ReleasePlan& release = prepared_.plan.releases[index];
    const io::Strings told_deletions = release.changes.removed;
    const bool has_made_namespace = has_step(release.steps, Action::create_namespace);
    const Findings findings = plan_again(prepared_, index, services_);
    if (const Finding* blocker = deciding_blocker(findings)) {
      const Findings blockers = blockers_in(findings);
      append(outcome_.findings, blockers);
      outcome_.retry_can_succeed = !io::is_refusal(blocker->fault);
      throw io::Error(blocker->fault,
                      has_made_namespace ? "stopped; only the namespace was created"
                                         : "stopped by " + io::counted(blockers.size(), "blocker"));
    }
    for (const auto& finding : findings) {
      if (finding.severity == Severity::warning &&
          std::ranges::count(prepared_.plan.findings, finding.identity(), &Finding::identity) == 0)
        outcome_.findings.push_back(finding);
    }
    for (const auto& object : release.changes.removed) {
      if (std::ranges::count(told_deletions, object) == 0)
        services_.progress.say(fmt::format("{}: the cluster has changed, so this also deletes {}",
                                           release.id().name, object));
    }
  }

  // Does the work, and notes in the outcome how far it came.
  void track(ReleaseRun& run, const std::function<void()>& work) {
    const auto note_progress = [&] {
      outcome_.changed = outcome_.changed || run.has_changed;
      append(outcome_.findings, std::exchange(run.findings, {}));
      outcome_.can_be_undone = outcome_.can_be_undone || run.mark_left();
      if (run.has_changed) changed_.insert(run.id());
      if (run.helm_exit) outcome_.helm = run.helm_exit;
      if (run.helm_has_succeeded) outcome_.upgraded.insert(run.id());
    };
    try {
      io::during(run.id().text(), work);
    } catch (...) {
      note_progress();
      throw;
    }
    note_progress();
  }

  // The same, and after a failure it finds the cause and goes back if it should.
  void attempt(ReleaseRun& run, const std::function<void()>& work) {
    try {
      track(run, work);
    } catch (const io::Error& error) {
      outcome_.retry_can_succeed = deciding_blocker(run.refusals) == nullptr;
      const bool has_failed = error.fault() == io::Fault::failed || !outcome_.retry_can_succeed;
      if (has_failed) append(outcome_.findings, explain_failure(run));
      const auto mark = run.mark_left();
      if (mark &&
          ((has_failed && services_.policy.rollback_on_failure) || has_put_values_at_risk(run)))
        append(outcome_.findings, rollback_after_failure(run.id(), *mark, services_, leases_));
      throw;
    }
  }

  Prepared& prepared_;
  const Services& services_;
  Leases& leases_;
  RunResult& outcome_;
  std::deque<ReleaseRun> runs_;
  std::set<ReleaseId> changed_;
};

// What its owner has deployed since is then as good as what we did.
bool is_handed_over(const ReleasePlan& release) {
  return release.facts.change.clears_the_way && (has_step(release.steps, Action::ask_owner) ||
                                                 has_step(release.steps, Action::resume_job));
}

void look_again(Plan& plan, const Run& run, Cluster& cluster) {
  for (auto& release : plan.releases) {
    ReleaseFacts& facts = release.facts;
    // What others do after the user's own line is not ours to report.
    const Release* left = facts.change.line ? run.left_by_helm() : nullptr;
    facts.release = left != nullptr ? *left : cluster.history.read(release.id());
    const Revision* deployed = facts.release.deployed();
    if (is_handed_over(release) && deployed != nullptr) facts.change.goal = *deployed;
    facts.assessment = facts.compare_with_goal(facts.release);
  }
}

// Rancher may have undone an early release while a later one was being upgraded.
void require_all_current(const Plan& plan) {
  for (const auto& release : plan.releases) {
    const bool need_not_be = is_handed_over(release) || release.facts.uninstalls() ||
                             (release.facts.change.clears_the_way && !release.facts.rolls_back());
    if (need_not_be || release.facts.assessment.state == ReleaseState::current) continue;
    throw io::Error(io::Fault::busy,
                    fmt::format("{}: another writer has changed it meanwhile: {}",
                                release.id().text(), release.facts.assessment.reason));
  }
}

} // namespace

RunResult execute(Prepared& prepared, const Services& services) {
  Leases leases(services);
  return execute(prepared, services, leases);
}

RunResult execute(Prepared& prepared, const Services& services, Leases& leases) {
  // From here on a signal is heeded between steps, and never in the middle of a write.
  services.cluster.api.ignore_stop_requests();
  services.cluster.api.wait_out_outages(services.policy.longest_outage());
  ChangeRecorder recorder(services);
  RunResult outcome;
  Run run(prepared, services, leases, outcome);
  try {
    run.perform_all();
  } catch (const io::Error& error) {
    outcome.error = error;
  } catch (const std::exception& error) {
    outcome.changed = true;
    outcome.error = io::Error(io::Fault::system, error.what());
  }
  try {
    look_again(prepared.plan, run, services.cluster);
    if (!outcome.error) require_all_current(prepared.plan);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::busy) {
      outcome.findings.push_back({.id = "check-not-run",
                                  .severity = Severity::warning,
                                  .message = "The releases could not be read again, so the states "
                                             "shown may be those from before the run.",
                                  .evidence = error.what()});
    }
    if (!outcome.error) outcome.error = error;
  }
  const std::jthread giving_back([&] { leases.give_back(); });
  if (outcome.changed)
    outcome.record = recorder.finish(prepared.plan, run.changed(), outcome.error.has_value());
  return outcome;
}

} // namespace reconcile
