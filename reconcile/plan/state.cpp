#include "reconcile/plan/state.hpp"

#include "reconcile/plan/health.hpp"
#include <fmt/core.h>

namespace reconcile {
namespace {

using chartcache::Order;

TargetComparison by_order(Order order, const std::string& deployed, const std::string& wanted) {
  switch (order) {
    case Order::same: return {ReleaseState::current, "deployed at the target"};
    case Order::older:
      return {ReleaseState::behind, fmt::format("{} is older than {}", deployed, wanted)};
    case Order::newer:
      return {ReleaseState::ahead, fmt::format("{} is newer than {}", deployed, wanted)};
    case Order::unordered: break;
  }
  return {ReleaseState::unordered,
          fmt::format("no rule says whether {} is older or newer than {}", deployed, wanted)};
}

TargetComparison classify_deployed(const Target& target, const Revision& revision) {
  if (revision.chart != target.chart && !target.is_chart_guessed) {
    return {ReleaseState::unordered,
            fmt::format("its chart is {}, and the target's is {}", revision.chart, target.chart)};
  }
  const Order order = order_of(revision, target);
  // Harvester's wait compares this too.
  if (order == Order::same && !target.app_version.empty() &&
      target.app_version != revision.app_version) {
    return {ReleaseState::other_app_version,
            fmt::format("its app version is {}, and the target's is {}", revision.app_version,
                        target.app_version)};
  }
  TargetComparison assessment = by_order(order, revision.version, target.version.text());
  if (order == Order::newer && target.match == Target::Match::minimum)
    assessment.state = ReleaseState::current;
  return assessment;
}

TargetComparison classify_deployed(const Revision& wanted, const Revision& revision) {
  const auto a = chartcache::Version::try_parse(revision.version);
  const auto b = chartcache::Version::try_parse(wanted.version);
  const Order order = a && b ? compare(*a, *b) : Order::unordered;
  return by_order(revision.version == wanted.version ? Order::same : order, revision.version,
                  wanted.version);
}

template <class Wanted>
TargetComparison classify_against(const Wanted& wanted, const Release& release) {
  HistoryHealth condition = health_of(release);
  return condition.state == ReleaseState::current
             ? classify_deployed(wanted, *release.newest())
             : TargetComparison{condition.state, std::move(condition.reason)};
}

} // namespace

std::string_view name_of(ReleaseState state) {
  switch (state) {
    case ReleaseState::current: return "current";
    case ReleaseState::behind: return "behind";
    case ReleaseState::ahead: return "ahead";
    case ReleaseState::unordered: return "unordered";
    case ReleaseState::other_app_version: return "other-app-version";
    case ReleaseState::pending: return "pending";
    case ReleaseState::failed: return "failed";
    case ReleaseState::uninstalling: return "uninstalling";
    case ReleaseState::corrupt: return "corrupt";
    case ReleaseState::too_large: return "too-large";
    case ReleaseState::missing: break;
  }
  return "missing";
}

TargetComparison classify(const Target& target, const Release& release) {
  return classify_against(target, release);
}

TargetComparison classify(const Revision& goal, const Release& release) {
  return classify_against(goal, release);
}

bool can_build_on(const Release& release) {
  const ReleaseState state = health_of(release).state;
  if (state == ReleaseState::uninstalling || state == ReleaseState::corrupt ||
      state == ReleaseState::too_large || state == ReleaseState::missing)
    return false;
  return release.deployed() == nullptr || release.deployed()->damage.empty();
}

Order order_of(const Revision& revision, const Target& target) {
  const auto version = chartcache::Version::try_parse(revision.version);
  return version ? compare(*version, target.version) : Order::unordered;
}

} // namespace reconcile
