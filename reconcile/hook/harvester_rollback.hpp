#pragma once

#include <optional>
#include <set>

#include "reconcile/plan/survey.hpp"

namespace reconcile {

// From 1.8 on, Harvester's wait for a release rolls back once, if a revision of another version
// than the target has been pending for six minutes. It takes no lock, so the `hook` command does
// not touch the release then.
struct HarvesterRollbacks {
  // Harvester waits for this release now, and its rollback is near or due.
  std::optional<ReleaseId> next;
  bool is_due = false;
  // Harvester could roll these back the moment that its earlier waits pass.
  std::set<ReleaseId> later;
};

HarvesterRollbacks forecast_rollbacks(const Survey& survey,
                                      const std::optional<HarvesterRelease>& harvester);

} // namespace reconcile
