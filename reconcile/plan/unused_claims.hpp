#pragma once

#include <optional>
#include <vector>

#include "reconcile/plan/effect.hpp"
#include "reconcile/plan/policy.hpp"

// The guard against a workload that starts empty, although no claim is deleted.
namespace reconcile {

// A claim that a workload mounts now, and does not afterwards. It may also be deleted.
struct LeftClaim {
  ObjectKey claim;
  ObjectKey workload;
  // The workload itself, or the one that takes its place. Nothing for a part that is turned off.
  std::optional<ObjectKey> successor;
  bool is_only_an_attempts = false; // The release's real data was never on it.
};

std::vector<LeftClaim> claims_left_by(const Effect& effect);

// The values that may keep the claim in use.
Fix way_to_keep_in_use(const LeftClaim& left, const Effect& effect);

Findings guard_claims_in_use(const Effect& effect, const Policy& policy);

} // namespace reconcile
