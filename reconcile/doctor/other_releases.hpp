#pragma once

#include <vector>

#include "reconcile/helm/history.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// Releases other than `targets`, in any namespace, that have been pending for `stale_after`.
// Harvester's own are among those that get stuck so.
Findings find_other_stuck_releases(History& history, const std::vector<ReleaseId>& targets,
                                   io::Duration stale_after);

} // namespace reconcile
