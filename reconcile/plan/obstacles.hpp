#pragma once

#include <vector>

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// The fix for every curable obstacle.
constexpr const char* run_apply = "Run `helm-reconcile apply`.";

// A reason why a release is not getting to its target.
struct Obstacle {
  Finding finding;
  bool curable = false; // By `apply`, with the flags that were given.
};

// Judged by the release's history alone, for `status` and `plan` alike.
std::vector<Obstacle> obstacles_of(const ReleaseEvidence& evidence, const Policy& policy);

// A line of a fix. Without a goal, it leaves the revision to the reader.
std::string rollback_command(const ReleaseId& id, const Revision* goal);

// One sentence on a release whose newest revision is pending.
std::string describe_pending(const Release& release);

} // namespace reconcile
