#pragma once

#include <string>
#include <string_view>

#include "reconcile/model/manifest.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

enum class Action {
  pull,            // Have the verified chart in hand.
  get_values,      // Take the user's values from `revision`.
  save_settings,   // Save what another program wrote into the release's objects.
  mark_failed,     // Clear the pending `revision`.
  mark_superseded, // Demote `revision`, the older of two deployed ones.
  remove,          // Delete what abandoned revisions left behind.
  copy_record,     // Store `revision` again under a new number, with another manifest.
  rollback,        // Go back to `revision`.
  upgrade,
  restore_settings,
  verify,    // See the result for ourselves.
  ask_owner, // Have the controller that manages the release try again.
};

std::string_view name_of(Action action);

// Where a copy of a record differs from the original.
struct RecordCopy {
  int number = 0;
  Status status = Status::unknown;
  std::string manifest;
  std::string description;
};

// `apply` carries a step out; the script writer spells it as commands.
struct Step {
  Action action;
  std::string description;
  int revision = 0;
  Objects deletes; // The objects that the step takes out of the cluster.
  RecordCopy copy; // Of Action::copy_record.
};

} // namespace reconcile
