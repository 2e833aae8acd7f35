#include "reconcile/plan/state.hpp"

#include "reconcile/plan/condition.hpp"
#include <fmt/core.h>

namespace reconcile {
namespace {

using chartcache::Order;

Assessment by_order(Order order, const std::string& deployed, const std::string& wanted) {
  switch (order) {
    case Order::same: return {State::current, "deployed at the target"};
    case Order::older: return {State::behind, fmt::format("{} is older than {}", deployed, wanted)};
    case Order::newer: return {State::ahead, fmt::format("{} is newer than {}", deployed, wanted)};
    case Order::unordered: break;
  }
  return {State::unordered,
          fmt::format("no rule says whether {} is older or newer than {}", deployed, wanted)};
}

Assessment classify_deployed(const Target& target, const Revision& revision) {
  if (revision.chart != target.chart && !target.is_chart_guessed) {
    return {State::unordered,
            fmt::format("its chart is {}, and the target's is {}", revision.chart, target.chart)};
  }
  const Order order = order_of(revision, target);
  // Harvester's wait compares this too.
  if (order == Order::same && !target.app_version.empty() &&
      target.app_version != revision.app_version) {
    return {State::other_app_version, fmt::format("its app version is {}, and the target's is {}",
                                                  revision.app_version, target.app_version)};
  }
  Assessment assessment = by_order(order, revision.version, target.version.text());
  if (order == Order::newer && target.match == Target::Match::minimum)
    assessment.state = State::current;
  return assessment;
}

Assessment classify_deployed(const Revision& wanted, const Revision& revision) {
  const auto a = chartcache::Version::try_parse(revision.version);
  const auto b = chartcache::Version::try_parse(wanted.version);
  const Order order = a && b ? compare(*a, *b) : Order::unordered;
  return by_order(revision.version == wanted.version ? Order::same : order, revision.version,
                  wanted.version);
}

template <class Wanted>
Assessment classify_against(const Wanted& wanted, const Release& release) {
  Condition condition = condition_of(release);
  return condition.state == State::current
             ? classify_deployed(wanted, *release.newest())
             : Assessment{condition.state, std::move(condition.reason)};
}

} // namespace

std::string_view name_of(State state) {
  switch (state) {
    case State::current: return "current";
    case State::behind: return "behind";
    case State::ahead: return "ahead";
    case State::unordered: return "unordered";
    case State::other_app_version: return "other-app-version";
    case State::pending: return "pending";
    case State::failed: return "failed";
    case State::uninstalling: return "uninstalling";
    case State::corrupt: return "corrupt";
    case State::too_large: return "too-large";
    case State::missing: break;
  }
  return "missing";
}

Assessment classify(const Target& target, const Release& release) {
  return classify_against(target, release);
}

Assessment classify(const Revision& goal, const Release& release) {
  return classify_against(goal, release);
}

bool can_build_on(const Release& release) {
  const State state = condition_of(release).state;
  if (state == State::uninstalling || state == State::corrupt || state == State::too_large ||
      state == State::missing)
    return false;
  return release.deployed() == nullptr || release.deployed()->damage.empty();
}

Order order_of(const Revision& revision, const Target& target) {
  const auto version = chartcache::Version::try_parse(revision.version);
  return version ? compare(*version, target.version) : Order::unordered;
}

} // namespace reconcile
