#include "reconcile/plan/turn.hpp"

#include <fmt/core.h>

#include "reconcile/plan/prospect.hpp"

namespace reconcile {
namespace {

// Harvester compares the app version too, and no upgrade can change that of a given chart.
void require_app_version(const ReleaseEvidence& evidence) {
  const Revision& newest = *evidence.release.newest();
  const Target& target = evidence.target;
  if (target.app_version.empty() || target.app_version == newest.app_version ||
      order_of(newest, target) != chartcache::Order::same)
    return;
  throw io::Error(io::Fault::refused,
                  fmt::format("{} is at its chart version, but its app version is {}, not {}",
                              target.id.text(), newest.app_version, target.app_version),
                  "The release file and the chart disagree, and Harvester's wait cannot pass.");
}

} // namespace

Turn next_turn(const Plan& states, bool grace_is_over, const std::set<ReleaseId>& acted_on) {
  Turn turn{.passes = true};
  io::Strings ranchers;
  // Backwards, so that X is known to be due when X-crd comes up.
  for (auto release = states.releases.rbegin(); release != states.releases.rend(); ++release) {
    const ReleaseEvidence& evidence = release->evidence;
    const ReleaseId& id = release->id();
    if (evidence.assessment.state == State::current) {
      require_app_version(evidence);
      continue;
    }
    turn.passes = false;
    if (acted_on.contains(id)) {
      // Rancher often rewrites a release with its own values, at the same version.
      if (evidence.assessment.state == State::pending &&
          order_of(*evidence.release.newest(), evidence.target) == chartcache::Order::same) {
        ranchers.insert(ranchers.begin(), id.name);
        continue;
      }
      throw io::Error(io::Fault::busy,
                      fmt::format("{} was brought to its target, and has left it again: {}",
                                  id.text(), evidence.assessment.reason),
                      "The hook does not fight another writer. See `helm-reconcile status`.");
    }
    const bool never = prospect_of(evidence) == Prospect::never;
    const bool is_needed = id.name.ends_with("-crd") &&
                           turn.due.contains({id.ns, id.name.substr(0, id.name.size() - 4)});
    if (never || grace_is_over || is_needed) {
      turn.due.insert(id);
    } else {
      ranchers.insert(ranchers.begin(), id.name);
    }
    turn.rancher_never = turn.rancher_never || never;
  }
  if (!ranchers.empty()) turn.waiting_for = "Rancher to upgrade " + io::join(ranchers, ", ");
  return turn;
}

} // namespace reconcile
