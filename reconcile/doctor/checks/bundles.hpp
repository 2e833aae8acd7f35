#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/doctor/checks/drift.hpp"
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/command.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// If Fleet reports the Bundle in error or, where it is the cluster's own, not ready or paused.
Findings check_bundle(const io::Value& bundle, const ClusterSnapshot& snapshot);

// A cause, and what to do about it.
struct Advice {
  std::string message;
  Fix fix;
};

// The stalls of a Bundle that Harvester's manual documents, told by Fleet's error or by the drift.
// `again` makes Fleet deploy it again.
std::optional<Advice> known_error(const io::Value& bundle, const std::string& error,
                                  const Command& again);
std::optional<Advice> known_drift(const io::Value& bundle, const std::vector<Drift>& drifts,
                                  const Command& again);

} // namespace reconcile
