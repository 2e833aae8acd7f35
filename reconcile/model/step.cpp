#include "reconcile/model/step.hpp"

#include <algorithm>
#include <functional>

namespace reconcile {

std::string_view name_of(Action action) {
  switch (action) {
    case Action::pull: return "pull";
    case Action::get_values: return "get-values";
    case Action::save_settings: return "save-fleet-settings";
    case Action::mark_failed: return "mark-failed";
    case Action::mark_superseded: return "mark-superseded";
    case Action::remove: return "remove";
    case Action::remove_hook: return "remove-hook";
    case Action::recreate: return "recreate";
    case Action::forget: return "forget";
    case Action::uninstall: return "uninstall";
    case Action::copy_record: return "copy-record";
    case Action::close_copy: return "close-copy";
    case Action::remove_copy: return "remove-copy";
    case Action::create_namespace: return "create-namespace";
    case Action::create_crds: return "create-crds";
    case Action::hold_job: return "hold-job";
    case Action::resume_job: return "resume-job";
    case Action::mark_run: return "mark-run";
    case Action::ask_owner: return "ask-owner";
    case Action::rollback: return "rollback";
    case Action::upgrade: return "upgrade";
    case Action::restore_settings: return "restore-fleet-settings";
    case Action::verify: break;
  }
  return "verify";
}

RunPhase phase_of(Action action) {
  if (action == Action::pull || action == Action::get_values) return RunPhase::planning;
  if (action == Action::create_namespace || action == Action::create_crds)
    return RunPhase::preparation;
  return action == Action::resume_job || action == Action::ask_owner ? RunPhase::handover
                                                                     : RunPhase::change;
}

bool Step::is_answered(const ObjectKey& key) const {
  return rehearsal && (rehearsal->stored.contains(key) ||
                       (is_rehearsed() &&
                        std::ranges::count(rehearsal->rejected, key, &RejectedWrite::key) == 0));
}

bool Step::edits_record() const {
  return action == Action::mark_failed || action == Action::mark_superseded ||
         action == Action::copy_record || action == Action::close_copy ||
         action == Action::remove_copy;
}

bool Step::ignores_pending() const {
  return edits_record() || deletes() || action == Action::rollback || action == Action::uninstall ||
         action == Action::forget;
}

bool has_step(const Steps& steps, Action action) {
  return std::ranges::count(steps, action, &Step::action) > 0;
}

const Step* last_helm_step(const Steps& steps) {
  const auto found = std::find_if(steps.rbegin(), steps.rend(), std::mem_fn(&Step::runs_helm));
  return found == steps.rend() ? nullptr : &*found;
}

} // namespace reconcile
