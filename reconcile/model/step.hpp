#pragma once

#include <string>
#include <string_view>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

enum class Action {
  pull,            // Have the verified chart in hand.
  get_values,      // Take the user's values from `revision`.
  save_settings,   // Save what another program wrote into the release's objects.
  mark_failed,     // Clear the pending `revision`.
  mark_superseded, // Demote `revision`, the older of two deployed ones.
  remove,          // Delete what abandoned revisions left behind.
  rollback,        // Go back to `revision`.
  upgrade,
  restore_settings,
  verify, // See the result for ourselves.
};

std::string_view name_of(Action action);

// `apply` carries a step out; the script writer spells it as commands.
struct Step {
  Action action;
  std::string description;
  int revision = 0;
  Objects deletes; // The objects that the step takes out of the cluster.
};

} // namespace reconcile
