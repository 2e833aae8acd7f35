#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Warns of values that will not do what the user expects: an old image under a new chart, and
// numbers that Helm itself alters. Names their keys, never the values.
Findings check_values(const ReleaseFacts& facts, const ChartFacts& chart);
// The same for a release that stays at its chart.
Findings check_stored_values(const AssessedRelease& assessed);

// The `upgrade` that tries other values, or installs the release, where that is a remedy.
Fix way_to_change_values(const ReleaseFacts& facts, const Finding& finding);

} // namespace reconcile
