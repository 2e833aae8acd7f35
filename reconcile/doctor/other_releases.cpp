#include "reconcile/doctor/other_releases.hpp"

#include <algorithm>

#include "reconcile/plan/pending.hpp"

namespace reconcile {

Findings find_other_stuck_releases(History& history, const std::vector<ReleaseId>& targets,
                                   io::Duration stale_after) {
  std::vector<ReleaseId> suspects;
  for (const auto& [id, revisions] :
       history.summarise("", "status in (pending-install,pending-upgrade,pending-rollback)")) {
    if (is_release_name(id.name) && std::ranges::count(targets, id) == 0) suspects.push_back(id);
  }
  Findings findings;
  for (const auto& release : history.read(suspects)) {
    // An old pending row under a newer revision does no harm.
    const Revision* newest = release.newest();
    if (newest != nullptr && is_pending(newest->status) && release.age() >= stale_after) {
      findings.emplace_back(pending_finding(release, stale_after, false)).severity =
          Severity::warning;
    }
  }
  return findings;
}

} // namespace reconcile
