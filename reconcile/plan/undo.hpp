#pragma once

#include <map>
#include <optional>
#include <vector>

#include "reconcile/model/finding.hpp"
#include "reconcile/model/mark.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

struct MarkedRelease {
  ReleaseId id;
  Mark mark;
  io::Time when;
};

// What the last `apply` changed, given every revision that carries our labels: for each release
// its latest upgrade toward the newest set of targets, the last changed first.
std::vector<MarkedRelease> last_applied(const std::map<ReleaseId, std::vector<Revision>>& marked);

// Why that upgrade is not to be undone, if there is a reason. `previous` is the revision that was
// deployed before it, if Helm still has it.
std::optional<Finding> reason_to_skip(const Mark& mark, const Release& release,
                                      const std::optional<Revision>& previous);

} // namespace reconcile
