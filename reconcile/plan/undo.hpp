#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "reconcile/helm/mark.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/plan/change.hpp"

namespace reconcile {

struct MarkedRelease {
  ReleaseId id;
  Mark mark;
  io::Time when;
};

struct LastRun {
  std::optional<io::Time> when;        // Nothing if Helm's history shows no run.
  std::vector<MarkedRelease> upgrades; // Each release's latest, the last changed first.
  std::set<ReleaseId> only_repaired;
};

// Given every revision that carries our labels. Earlier runs with the same targets count as part
// of the last one, but only back to the moment when all those targets were last reached.
LastRun last_run(const std::map<ReleaseId, std::vector<Revision>>& marked);

// Back to `to`, the revision that was deployed before a run.
Change undoing(const Release& release, const Revision& to);

Finding repair_is_not_undone(const ReleaseId& id);

// Why that upgrade is not to be undone, if there is a reason. `previous` is the revision that was
// deployed before it, if Helm still has it.
std::optional<Finding> reason_to_skip(const Mark& mark, const Release& release,
                                      const std::optional<Revision>& previous);

} // namespace reconcile
