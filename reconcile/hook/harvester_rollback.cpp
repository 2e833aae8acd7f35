#include "reconcile/hook/harvester_rollback.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration rollback_age = 6min;
// For fetching and trying a chart, between the decision and the first write.
constexpr io::Duration margin = 2min;

// The releases whose waits do not pass, in Harvester's order.
std::vector<const AssessedRelease*> awaited_in(const Survey& survey) {
  std::vector<const AssessedRelease*> awaited;
  for (const char* name : {"fleet", "fleet-crd", "rancher-webhook"}) {
    const auto found =
        std::ranges::find(survey.releases, rancher::chart_named(name)->id(), &AssessedRelease::id);
    if (found != survey.releases.end() && found->assessment.state != ReleaseState::current)
      awaited.push_back(&*found);
  }
  return awaited;
}

bool is_pending_at_another_version(const AssessedRelease& assessed) {
  return assessed.assessment.state == ReleaseState::pending &&
         order_of(*assessed.release.newest(), *assessed.target()) != chartcache::Order::same;
}

} // namespace

HarvesterRollbacks forecast_rollbacks(const Survey& survey,
                                      const std::optional<HarvesterRelease>& harvester) {
  HarvesterRollbacks rollbacks;
  if (!harvester || !is_at_least(*harvester, "1.8.0-0")) return rollbacks;
  const auto awaited = awaited_in(survey);
  for (const AssessedRelease* each : awaited) {
    if (!is_pending_at_another_version(*each)) continue;
    const io::Duration age = each->release.age().value_or(rollback_age);
    if (each == awaited.front() && age >= rollback_age - margin) {
      rollbacks.next = each->id();
      rollbacks.is_due = age >= rollback_age;
    }
    // fleet-crd is never left for later: the wait for fleet cannot pass without it.
    if (each != awaited.front() && rancher::is_webhook(each->id()))
      rollbacks.later.insert(each->id());
  }
  return rollbacks;
}

} // namespace reconcile
