#include "reconcile/hook/decision.hpp"

#include <fmt/core.h>

#include "reconcile/rancher/forecast.hpp"

namespace reconcile {
namespace {

// Rancher often rewrites a release at the same version. If that Helm dies, a repair does not work
// against Rancher.
void refuse_to_loop(const AssessedRelease& assessed, std::size_t times_acted) {
  if (times_acted == 0) return;
  const Revision* newest = assessed.release.newest();
  const bool is_rewrite =
      newest != nullptr && order_of(*newest, *assessed.target()) == chartcache::Order::same;
  if (is_rewrite && times_acted == 1) return;
  throw io::Error(io::Fault::busy,
                  fmt::format("{} was brought to its target, and has left it again: {}",
                              assessed.id().text(), assessed.assessment.reason),
                  "Another program changes this release, so the `hook` command stops.  The "
                  "`status` command says more.");
}

} // namespace

HookDecision decide(const Survey& survey, bool grace_is_over,
                    const std::multiset<ReleaseId>& acted_on) {
  HookDecision decision{.passes = true};
  io::Strings ranchers;
  std::string busy_with;
  // Backwards, so that X is known to be due when X-crd comes up.
  for (auto release = survey.releases.rbegin(); release != survey.releases.rend(); ++release) {
    const AssessedRelease& assessed = *release;
    const ReleaseId& id = release->id();
    if (assessed.assessment.state == ReleaseState::current) continue;
    decision.passes = false;
    if (assessed.assessment.state == ReleaseState::pending && !assessed.writer.is_gone()) {
      busy_with = fmt::format("{} to end or grow stale: {}", id.name, assessed.writer.reason);
      continue;
    }
    refuse_to_loop(assessed, acted_on.count(id));
    const Forecast forecast = survey.rancher.forecast(*assessed.target(), assessed.release);
    const bool never =
        forecast == Forecast::never || assessed.assessment.state == ReleaseState::other_app_version;
    const bool is_needed = id.name.ends_with("-crd") &&
                           decision.due.contains({id.ns, id.name.substr(0, id.name.size() - 4)});
    if (never || forecast == Forecast::held_up || grace_is_over || is_needed) {
      decision.due.insert(id);
    } else {
      ranchers.insert(ranchers.begin(), id.name);
    }
    decision.rancher_never = decision.rancher_never || never;
  }
  // That may well be Rancher, on its way through all three.
  if (!busy_with.empty()) return {.waiting_for = "the pending revision of " + busy_with};
  if (!ranchers.empty()) decision.waiting_for = "Rancher to upgrade " + io::join(ranchers, ", ");
  return decision;
}

} // namespace reconcile
