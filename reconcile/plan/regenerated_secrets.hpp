#pragma once

#include "reconcile/plan/effect.hpp"
#include "reconcile/plan/policy.hpp"

// The guard against a password or key that a chart makes anew.
namespace reconcile {

// Whether a value changes, and only a second rendering can tell if the chart makes it up.
bool may_regenerate_secrets(const Effect& effect);

Findings guard_secrets(const Effect& effect, const Policy& policy);

} // namespace reconcile
