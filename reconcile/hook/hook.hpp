#pragma once

#include <functional>

#include "reconcile/apply/execute.hpp"

namespace reconcile {

struct HookTimes {
  io::Duration grace = std::chrono::minutes(3);
  io::Duration deadline = std::chrono::hours(1); // Counted from the end of the next.
  std::optional<io::Duration> wait_for_upgrade;
};

struct HookResult {
  RunResult outcome;                  // It has no error exactly if Harvester's waits would pass.
  std::vector<ReleaseSummary> states; // As last seen.
  std::string origin;
};

// `apply` for unattended use beside Rancher. `find_targets` is asked again until it gives a
// release file's, and Fault::busy from it means an upgrade whose file is not there yet.
HookResult run_as_hook(const std::function<TargetSet()>& find_targets, const HookTimes& times,
                       const Services& services);

} // namespace reconcile
