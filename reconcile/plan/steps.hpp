#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// What it takes to get one release where it should be. Whether that may be done is for the guards.
std::vector<Step> steps_for(const ReleaseFacts& facts, const Policy& policy);

} // namespace reconcile
