#pragma once

#include <optional>
#include <set>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// What steps make of a release, whichever command asks for them. CRDs are left out.
struct Effect {
  ReleaseId id;
  Objects before; // As they are live, with their status.
  Objects after;  // Also those that do not change.
  // The manifest of the last deployed revision, if unfinished attempts have come after it.
  Objects deployed;
  bool has_attempts = false;
  bool goes_back = false; // To a revision before the last deployed one.
  std::set<ObjectKey> deleted;
  Objects claims; // Those that exist, in the namespaces where a workload has one.

  Objects hooks_before; // The live Secrets that a hook replaces.
  Objects hooks_after;
  Objects secrets_read;                  // By the chart.
  std::optional<Objects> rendered_again; // The Secrets of a second rendering.
  Objects rendered;                      // Those of the first.

  io::Value old_values;
  io::Value values;
  io::Value chart_defaults;
  // The user's own line gives the values, and does not say that it means to reset the others.
  bool may_drop_values = false;
};

// Nothing if no step runs Helm, or if the new manifest is not known.
std::optional<Effect> effect_of(const ReleaseFacts& facts, const Steps& steps);

// With those that are hooks.
Objects secrets_in(const Manifest& manifest);

} // namespace reconcile
