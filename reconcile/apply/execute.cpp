#include "reconcile/apply/execute.hpp"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/apply/ask_owner.hpp"
#include "reconcile/apply/performer.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/plan/owners.hpp"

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
    Performer performer(plan.releases.front(), nullptr, {}, services, leases);
    performer.perform();
    performer.settle();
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

// A new CRD is served a moment after it is written, and not every Helm step waits for that.
void await_crds(const Objects& objects, const Services& services) {
  const io::Stopwatch waiting;
  for (const auto& [key, object] : objects) {
    while (key.is_crd() && !services.cluster.objects.serves(object) &&
           waiting.elapsed() < services.policy.request_timeout)
      io::pause_for(std::chrono::milliseconds(100));
  }
}

// One run, under the Leases of its releases.
class Run {
 public:
  Run(Prepared& prepared, const Services& services, Leases& leases, RunResult& outcome)
      : prepared_(prepared), services_(services), leases_(leases), outcome_(outcome) {}

  const std::set<ReleaseId>& changed() const { return changed_; }

  void perform_all() {
    for (const auto& release : prepared_.plan.releases) {
      if (!release.steps.empty()) leases_.take(release.id());
    }
    try {
      change_all();
    } catch (const io::Error&) {
      resume_after_failure();
      throw;
    }
    // Last, since an owner changes the release again.
    for (const auto& release : prepared_.plan.releases) {
      if (has_step(release.steps, Action::resume_job)) hand_over(release, resume_owner);
    }
    for (const auto& release : prepared_.plan.releases) {
      if (has_step(release.steps, Action::ask_owner)) hand_over(release, ask_owner);
    }
  }

 private:
  void change_all() {
    std::deque<Performer> performers;
    for (std::size_t i = 0; i < prepared_.plan.releases.size(); ++i) {
      ReleasePlan& release = prepared_.plan.releases[i];
      if (release.steps.empty()) continue;
      const auto found = prepared_.charts.find(release.id());
      const auto* chart = found == prepared_.charts.end() ? nullptr : &found->second;
      io::during(release.id().text(), [&] { bring_up_to_date(i); });
      attempt(performers.emplace_back(release, chart, mark_for(prepared_, i), services_, leases_),
              &Performer::perform);
    }
    for (auto& performer : performers) attempt(performer, &Performer::settle);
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

  void hand_over(const ReleasePlan& release, decltype(ask_owner)& ask) {
    io::throw_if_stop_requested();
    leases_.require_held(release.id());
    services_.progress.say(release.id().name + ": " + release.steps.back().description);
    const bool changed_earlier = std::exchange(outcome_.changed, true);
    io::during(release.id().text(), [&] {
      try {
        ask(release.facts, services_, outcome_.findings);
        changed_.insert(release.id());
      } catch (const io::Error& error) {
        // The plan has read all that the wait reads, so it was the write that was forbidden.
        if (error.fault() == io::Fault::access) outcome_.changed = changed_earlier;
        throw;
      }
    });
  }

  // Rehearses and guards the release again, unless the cluster is as the plan found it.
  void bring_up_to_date(std::size_t index) {
    ReleasePlan& release = prepared_.plan.releases[index];
    // The performer gives way to the other writer.
    if (!is_unchanged(release.facts.release, services_.cluster.history.read(release.id()))) return;
    if (release.steps.front().action == Action::create_crds) create_crds(release);
    // A chart can ask the cluster what it has, and so render otherwise after an earlier release.
    const bool may_render_otherwise = release.facts.chart && outcome_.changed;
    if (!release.waits_for_earlier && !may_render_otherwise && is_still_as_planned(release.facts))
      return;
    for (const auto& earlier : std::span(prepared_.plan.releases).first(index)) {
      if (earlier.facts.inspection) await_crds(earlier.facts.inspection->wanted.objects, services_);
    }
    replace(release, plan_again(release.facts, prepared_.charts, services_));
  }

  bool is_still_as_planned(const ReleaseFacts& facts) const {
    if (facts.is<HelmUpgrade>() || !facts.inspection) return true; // It was planned just now.
    const auto once = services_.cluster.api.read_once();
    Objects live;
    for (const auto& [key, each] : facts.inspection->live.objects) live.emplace(key, each.object);
    services_.cluster.objects.read_ahead(live, facts.id().ns);
    return is_as_inspected(facts, services_.cluster);
  }

  void create_crds(const ReleasePlan& release) {
    const Step& step = release.steps.front();
    io::throw_if_stop_requested();
    leases_.require_held(release.id());
    services_.progress.say(release.id().name + ": " + step.description);
    outcome_.changed = true;
    for (const auto& [key, crd] : step.objects)
      services_.cluster.objects.create(services_.cluster.api, key, crd, release.id());
    await_crds(step.objects, services_);
  }

  void replace(ReleasePlan& release, Plan plan) {
    if (const Finding* blocker = deciding_blocker(plan.findings)) {
      const Findings blockers = blockers_in(plan.findings);
      append(outcome_.findings, blockers);
      outcome_.retry_can_succeed = !io::is_refusal(blocker->fault);
      throw io::Error(blocker->fault, "stopped by " + io::counted(blockers.size(), "blocker"));
    }
    for (const auto& finding : plan.findings) {
      const auto is_same = [&](const Finding& told) {
        return told.id == finding.id && told.subject == finding.subject &&
               told.message == finding.message;
      };
      if (finding.severity == Severity::warning &&
          std::ranges::none_of(prepared_.plan.findings, is_same))
        outcome_.findings.push_back(finding);
    }
    for (const auto& object : plan.releases.front().changes.removed) {
      if (std::ranges::count(release.changes.removed, object) == 0)
        services_.progress.say(fmt::format("{}: the cluster has changed, so this also deletes {}",
                                           release.id().name, object));
    }
    release = std::move(plan.releases.front());
  }

  void attempt(Performer& performer, void (Performer::*work)()) {
    const auto record_progress = [&] {
      outcome_.changed = outcome_.changed || performer.has_changed_something();
      append(outcome_.findings, performer.take_warnings());
      outcome_.can_be_undone = outcome_.can_be_undone || performer.mark_left();
      if (performer.has_changed_something()) changed_.insert(performer.id());
      if (performer.helm_exit()) outcome_.helm = performer.helm_exit();
      if (performer.helm_has_succeeded()) outcome_.upgraded.insert(performer.id());
    };
    try {
      io::during(performer.id().text(), [&] { (performer.*work)(); });
      record_progress();
    } catch (const io::Error& error) {
      record_progress();
      outcome_.retry_can_succeed = performer.can_retry_succeed();
      const bool has_failed = error.fault() == io::Fault::failed || !outcome_.retry_can_succeed;
      if (has_failed) append(outcome_.findings, performer.explain_failure());
      const auto mark = performer.mark_left();
      if (mark && ((has_failed && services_.policy.rollback_on_failure) ||
                   performer.has_put_values_at_risk()))
        append(outcome_.findings,
               rollback_after_failure(performer.id(), *mark, services_, leases_));
      throw;
    }
  }

  Prepared& prepared_;
  const Services& services_;
  Leases& leases_;
  RunResult& outcome_;
  std::set<ReleaseId> changed_;
};

// After a repair, what its owner has deployed since is as good as what the repair did.
bool is_handed_over(const ReleasePlan& release) {
  return release.facts.is<Repair>() && (has_step(release.steps, Action::ask_owner) ||
                                        has_step(release.steps, Action::resume_job));
}

void look_again(Plan& plan, Cluster& cluster) {
  for (auto& release : plan.releases) {
    ReleaseFacts& facts = release.facts;
    facts.release = cluster.history.read(release.id());
    const Revision* deployed = facts.release.deployed();
    if (is_handed_over(release) && deployed != nullptr)
      std::get<Repair>(facts.operation).to = *deployed;
    facts.assessment = classify(facts.operation, facts.release);
  }
}

// Rancher may have undone an early release while a later one was being upgraded.
void require_all_current(const Plan& plan) {
  for (const auto& release : plan.releases) {
    const bool need_not_be = is_handed_over(release) ||
                             (release.facts.is<Repair>() && release.facts.move != Move::rollback);
    if (need_not_be || release.facts.assessment.state == State::current) continue;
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
  const io::Time started = services.cluster.api.now();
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
    look_again(prepared.plan, services.cluster);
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
  if (outcome.changed) {
    outcome.record =
        record_change(prepared.plan, run.changed(), started, outcome.error.has_value(), services);
  }
  return outcome;
}

} // namespace reconcile
