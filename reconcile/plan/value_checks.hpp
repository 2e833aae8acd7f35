#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Warns of values that will not do what the user expects: an old image under a new chart, and
// numbers that Helm itself alters. Names their keys, never the values.
Findings check_values(const ReleaseEvidence& evidence);

} // namespace reconcile
