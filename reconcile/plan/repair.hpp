#pragma once

#include <optional>

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// What `repair` or `unlock` is asked to do to one release.
struct Repair {
  std::optional<Strategy> strategy; // Nothing for the release's default.
  ServedApis apis;
  bool fleet_is_stuck = false; // The release of Fleet itself.
};

// Nothing for a release that is not stuck.
std::optional<Strategy> strategy_for(const Repair& repair, const Release& release,
                                     const Owner& owner);

Change repairing(Repair repair, const Release& release, const Owner& owner, const Policy& policy);

} // namespace reconcile
