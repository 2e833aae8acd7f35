#include "reconcile/apply/steps.hpp"

#include "chartcache/base/signals.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include <fmt/core.h>

namespace reconcile {
namespace {

// Their plan has read all that they wait for, so a forbidden request was the write itself.
void hand_over(ReleaseRun& run, decltype(ask_owner)& ask) {
  const bool had_changed = run.has_changed;
  run.begin_write();
  try {
    ask(run.facts, run.services, run.findings);
  } catch (const io::Error& error) {
    if (error.fault() == io::Fault::access) run.has_changed = had_changed;
    throw;
  }
}

void perform_step(ReleaseRun& run, const Step& step) {
  switch (step.action) {
    case Action::pull:
    case Action::get_values: return; // Of the phase `planning`.
    case Action::create_namespace: return create_namespace(run);
    case Action::create_crds: return create_crds(run, step.objects);
    case Action::hold_job: run.begin_write(); return hold_owner(run.facts, run.services);
    case Action::save_settings:
      run.begin_write();
      return fleet_settings::save(run.services.cluster.api, run.id().ns);
    case Action::mark_run: return mark_run(run, step);
    case Action::mark_failed:
      return set_status(run, step.revision, run.facts.owner.status_of_abandoned(),
                        fmt::format("Abandoned; {}", failed_by_us));
    case Action::mark_superseded: return set_status(run, step.revision, RevisionStatus::superseded);
    case Action::copy_record: return copy_record(run, step);
    case Action::close_copy: return close_working_copy(run, step);
    case Action::remove_copy: return remove_working_copy(run, step);
    case Action::forget: return forget_records(run);
    case Action::remove: return remove_objects(run, step.objects);
    case Action::remove_hook:
    case Action::recreate: return clear_away(run, step.objects);
    case Action::upgrade:
    case Action::rollback:
    case Action::uninstall: return run_helm(run, step);
    case Action::restore_settings: return restore_fleet_settings(run);
    case Action::verify: return verify_release(run);
    case Action::resume_job: return hand_over(run, resume_owner);
    case Action::ask_owner: return hand_over(run, ask_owner);
  }
}

void perform_steps(ReleaseRun& run, RunPhase phase) {
  for (const auto& step : run.plan.steps) {
    if (phase_of(step.action) != phase) continue;
    // These two follow whatever the others have led to.
    if (step.action != Action::restore_settings && step.action != Action::verify) {
      phase == RunPhase::change ? run.look_before(step) : io::throw_if_stop_requested();
      run.say(step.description);
    }
    perform_step(run, step);
  }
}

// What the steps that did not run would have put right.
void tidy_up(ReleaseRun& run) {
  const Revision* newest = run.seen.newest();
  // A Helm that is still at work could empty them again.
  if (!run.helm_is_running && newest != nullptr && !is_pending(newest->status) &&
      has_step(run.plan.steps, Action::restore_settings))
    restore_fleet_settings(run);
}

} // namespace

void perform(ReleaseRun& run, RunPhase phase) {
  try {
    perform_steps(run, phase);
  } catch (const ReleaseRun::Overtaken&) {
    run.say("another writer has brought it to its target");
    run.helm_has_succeeded = false;
    tidy_up(run);
    verify_release(run);
  } catch (...) {
    try {
      if (phase == RunPhase::change) tidy_up(run);
    } catch (const std::exception& error) {
      run.say(fmt::format("the next run has to tidy up: {}", error.what()));
    }
    throw;
  }
}

} // namespace reconcile
