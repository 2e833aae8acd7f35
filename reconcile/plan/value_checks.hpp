#pragma once

#include "reconcile/model/finding.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Warns of values that will not do what the user expects: an old image under a new chart, and
// numbers that Helm itself alters. Names their keys, never the values.
Findings check_values(const ReleaseFacts& facts, const ChartFacts& chart);
// The same for a release that stays at its chart.
Findings check_stored_values(const AssessedRelease& assessed);

// The `upgrade` that tries other values, or installs the release, where that is a remedy.
Fix way_to_change_values(const ReleaseFacts& facts, const Finding& finding);

// The whole numbers among `values` that are intact in the objects `before`, and not in `after`,
// which were rendered from a file. Each is an argument for --set.
io::Strings altered_numbers(const io::Value& values, const Objects& before, const Objects& after);

// A blocker if one is altered that is not among the `exact` ones, which Helm gets with --set.
Findings guard_numbers(const io::Value& values, const Objects& before, const Objects& after,
                       const io::Strings& exact);

} // namespace reconcile
