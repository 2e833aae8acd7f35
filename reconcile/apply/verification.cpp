#include <fmt/core.h>

#include "reconcile/apply/steps.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/guards.hpp"

namespace reconcile {
namespace {

void verify_values(const ReleaseRun& run) {
  if (run.seen.newest()->values == run.expected_values()) return;
  const Fix fix{"Nothing is lost: the earlier revision still has them. To see them:",
                helm_command({"get", "values", run.id().name, "-n", run.id().ns, "--revision",
                              std::to_string(run.facts.release.last_good()->number)})};
  throw io::Error(io::Fault::failed, "its values are not what they were before",
                  fix.text(run.services.print_command));
}

Findings differences_from_record(ReleaseRun& run, const Inspection& inspection) {
  LiveObjects& cluster = run.services.cluster.objects;
  if (!inspection.unknown_kinds.empty()) cluster.forget_discovery();
  const Objects recorded = manifest_of(*run.seen.newest(), run.id(), cluster).objects;
  return verify_objects(inspection, *last_helm_step(run.plan.steps), recorded,
                        cluster.find_all(recorded, run.id().ns));
}

// Helm has succeeded with the user's own line. What we see now is a warning, unless none of a
// workload's new pods works.
void look_after_helm(ReleaseRun& run) {
  const Revision& newest = *run.seen.newest();
  if (run.facts.inspection) {
    for (auto& difference : differences_from_record(run, *run.facts.inspection))
      run.warn(std::move(difference));
  }
  const bool waits = run.services.policy.wait;
  if (waits) {
    append(run.findings, run.waiter.await_working(parse_workloads(newest.manifest, run.id().ns),
                                                  newest.created.value_or(io::Time())));
  }
  run.say(fmt::format("revision {} is deployed at {}{}", newest.number, newest.version,
                      waits ? "" : "; its workloads were not checked (--wait does that)"));
}

} // namespace

void verify_release(ReleaseRun& run) {
  const ReleaseFacts& facts = run.facts;
  if (facts.change.line && run.helm_has_succeeded) return look_after_helm(run);
  if (facts.uninstalls() && facts.inspection)
    return run.waiter.await_gone(dropped_by(*last_helm_step(run.plan.steps), *facts.inspection));
  if (const TargetComparison assessment = facts.compare_with_goal(run.seen);
      assessment.state != ReleaseState::current)
    throw io::Error(io::Fault::failed, "it is not at its target after all: " + assessment.reason);
  if (run.helm_has_succeeded) verify_values(run);

  const Revision& newest = *run.seen.newest();
  const bool waits = run.services.policy.wait;
  const Objects workloads = parse_workloads(newest.manifest, run.id().ns);
  if (waits) run.waiter.await_ready(workloads, newest.created.value_or(io::Time()));
  if (run.helm_has_succeeded && facts.inspection)
    run.refusals = differences_from_record(run, *facts.inspection);
  if (!run.refusals.empty())
    throw io::Error(io::Fault::failed, "its live objects are not those of the new revision");
  if (waits) {
    run.settling = workloads;
  } else {
    run.say(fmt::format("revision {} is deployed at {}; its workloads were not checked (--no-wait)",
                        newest.number, newest.version));
  }
}

void await_settled(ReleaseRun& run) {
  if (!run.settling) return;
  run.waiter.await_settled(*run.settling);
  const Revision& newest = *run.seen.newest();
  run.say(fmt::format("revision {} is deployed at {}, and ready", newest.number, newest.version));
}

// After a refusal, workloads that are not ready are only its effect.
Findings explain_failure(ReleaseRun& run) {
  return run.refusals.empty() ? run.waiter.explain(run.settling.value_or(run.watched()))
                              : run.refusals;
}

} // namespace reconcile
