#pragma once

#include "reconcile/model/finding.hpp"
#include "reconcile/model/manifest.hpp"

// Helm reads each number in a file as a double, which it rounds above 2^53 and prints as 1e+06.
// Only --set gives a whole number, and Helm's record does not say which ones came that way.

namespace reconcile {

// The whole numbers among `values` that are intact in the objects `before`, and not in `after`,
// which were rendered from a file. Each is an argument for --set.
io::Strings altered_numbers(const io::Value& values, const Objects& before, const Objects& after);

// A blocker if one is altered that is not among the `exact` ones, which Helm gets with --set.
Findings guard_numbers(const io::Value& values, const Objects& before, const Objects& after,
                       const io::Strings& exact);

} // namespace reconcile
