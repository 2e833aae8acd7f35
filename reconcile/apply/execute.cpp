#include "reconcile/apply/execute.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/apply/performer.hpp"

namespace reconcile {
namespace {

// --rollback-on-failure: a plan of its own, which passes the guards like any other.
Findings retreat(const ReleaseId& id, const Mark& mark, const Tools& tools,
                 const ClusterLock& lock) {
  Findings findings;
  try {
    const Plan plan = prepare_retreat(id, mark, tools);
    if (!plan.has_steps()) return plan.findings;
    std::ranges::copy_if(plan.findings, std::back_inserter(findings),
                         [](const Finding& each) { return each.severity == Severity::blocker; });
    if (!findings.empty()) throw io::Error(io::Fault::refused, "a guard refuses it");
    Performer(plan.releases.front(), nullptr, {}, tools, lock).perform();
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
                        .fix = "When the cause is gone, run `helm-reconcile undo`."});
  }
  return findings;
}

void perform_all(const Prepared& prepared, const Tools& tools, Outcome& outcome) {
  const ClusterLock lock(tools.cluster.api);
  Mark mark{.target_set = prepared.fingerprint};
  for (const auto& release : prepared.plan.releases) {
    ++mark.position;
    if (release.steps.empty()) continue;
    const auto chart = prepared.charts.find(release.id());
    Performer performer(release, chart == prepared.charts.end() ? nullptr : &chart->second, mark,
                        tools, lock);
    const auto take_stock = [&] {
      outcome.changed = outcome.changed || performer.has_changed_something();
      outcome.can_be_undone = outcome.can_be_undone || performer.mark_left();
      if (performer.helm_has_succeeded()) outcome.upgraded.insert(release.id());
    };
    try {
      io::during(release.id().text(), [&] { performer.perform(); });
      take_stock();
    } catch (const io::Error& error) {
      take_stock();
      if (error.fault() != io::Fault::failed) throw;
      outcome.findings = performer.explain_failure();
      if (const auto& left = performer.mark_left(); left && tools.policy.rollback_on_failure) {
        append(outcome.findings, retreat(release.id(), *left, tools, lock));
      }
      throw;
    }
  }
}

void look_again(Plan& plan, Cluster& cluster) {
  for (auto& release : plan.releases) {
    ReleaseEvidence& evidence = release.evidence;
    evidence.release = cluster.history.read(release.id());
    evidence.assessment = classify(evidence.target, evidence.release);
  }
}

// Rancher may have undone an early release while a later one was being upgraded.
void require_all_current(const Plan& plan) {
  for (const auto& release : plan.releases) {
    if (release.evidence.assessment.state == State::current) continue;
    throw io::Error(io::Fault::busy,
                    fmt::format("{}: another writer has changed it meanwhile: {}",
                                release.id().text(), release.evidence.assessment.reason));
  }
}

} // namespace

Outcome execute(Prepared& prepared, const Tools& tools) {
  // From here on a signal is heeded between steps, and never in the middle of a write.
  tools.cluster.api.outlast_signals();
  Outcome outcome;
  try {
    perform_all(prepared, tools, outcome);
  } catch (const io::Error& error) {
    outcome.error = error;
  } catch (const std::exception& error) {
    outcome.changed = true;
    outcome.error = io::Error(io::Fault::system, error.what());
  }
  try {
    look_again(prepared.plan, tools.cluster);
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
  return outcome;
}

} // namespace reconcile
