#include "reconcile/model/step.hpp"

namespace reconcile {

std::string_view name_of(Action action) {
  switch (action) {
    case Action::pull: return "pull";
    case Action::get_values: return "get-values";
    case Action::save_settings: return "save-fleet-settings";
    case Action::mark_failed: return "mark-failed";
    case Action::mark_superseded: return "mark-superseded";
    case Action::remove: return "remove";
    case Action::copy_record: return "copy-record";
    case Action::ask_owner: return "ask-owner";
    case Action::rollback: return "rollback";
    case Action::upgrade: return "upgrade";
    case Action::restore_settings: return "restore-fleet-settings";
    case Action::verify: break;
  }
  return "verify";
}

} // namespace reconcile
