#include "reconcile/hook/decision.hpp"

#include <fmt/core.h>

#include "reconcile/rancher/forecast.hpp"

namespace reconcile {
namespace {

// Rancher often rewrites a release at the same version. If that Helm dies, mending it is no fight.
void refuse_to_loop(const ReleaseEvidence& evidence, std::size_t times_acted) {
  if (times_acted == 0) return;
  const Revision* newest = evidence.release.newest();
  const bool is_rewrite =
      newest != nullptr && order_of(*newest, evidence.target) == chartcache::Order::same;
  if (is_rewrite && times_acted == 1) return;
  throw io::Error(io::Fault::busy,
                  fmt::format("{} was brought to its target, and has left it again: {}",
                              evidence.target.id.text(), evidence.assessment.reason),
                  "The hook does not fight another writer. See `helm-reconcile status`.");
}

} // namespace

HookDecision decide(const Plan& states, bool grace_is_over,
                    const std::multiset<ReleaseId>& acted_on, const Policy& policy) {
  HookDecision decision{.passes = true};
  io::Strings ranchers;
  std::string busy_with;
  // Backwards, so that X is known to be due when X-crd comes up.
  for (auto release = states.releases.rbegin(); release != states.releases.rend(); ++release) {
    const ReleaseEvidence& evidence = release->evidence;
    const ReleaseId& id = release->id();
    if (evidence.assessment.state == State::current) continue;
    decision.passes = false;
    if (evidence.assessment.state == State::pending &&
        evidence.release.age() < policy.stale_after) {
      busy_with = id.name;
      continue;
    }
    refuse_to_loop(evidence, acted_on.count(id));
    const bool never = forecast_for(evidence) == Forecast::never ||
                       evidence.assessment.state == State::other_app_version;
    const bool is_needed = id.name.ends_with("-crd") &&
                           decision.due.contains({id.ns, id.name.substr(0, id.name.size() - 4)});
    if (never || grace_is_over || is_needed) {
      decision.due.insert(id);
    } else {
      ranchers.insert(ranchers.begin(), id.name);
    }
    decision.rancher_never = decision.rancher_never || never;
  }
  // That may well be Rancher, on its way through all three.
  if (!busy_with.empty())
    return {.waiting_for = "the pending revision of " + busy_with + " to end or grow stale"};
  if (!ranchers.empty()) decision.waiting_for = "Rancher to upgrade " + io::join(ranchers, ", ");
  return decision;
}

} // namespace reconcile
