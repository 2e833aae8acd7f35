#include "reconcile/plan/state.hpp"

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
  if (revision.chart != target.chart) {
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
  const Revision* newest = release.newest();
  if (newest == nullptr) return {State::missing, "there is no such release"};
  if (!newest->damage.empty()) {
    return {newest->is_too_large ? State::too_large : State::corrupt,
            fmt::format("revision {} cannot be read: {}", newest->number, newest->damage)};
  }
  const std::string reason = fmt::format("revision {} ({}) is {}", newest->number, newest->version,
                                         name_of(newest->status));
  switch (newest->status) {
    case Status::deployed: return classify_deployed(wanted, *newest);
    case Status::pending_install:
    case Status::pending_upgrade:
    case Status::pending_rollback: return {State::pending, reason};
    case Status::failed:
    case Status::superseded: return {State::failed, reason};
    case Status::uninstalling: return {State::uninstalling, reason};
    case Status::uninstalled: return {State::missing, reason};
    case Status::unknown: break;
  }
  return {State::corrupt, fmt::format("revision {} has no known status", newest->number)};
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

Assessment classify(const Operation& operation, const Release& release) {
  const Target* target = target_of(operation);
  return target != nullptr ? classify(*target, release)
                           : classify(*revision_of(operation), release);
}

Order order_of(const Revision& revision, const Target& target) {
  const auto version = chartcache::Version::try_parse(revision.version);
  return version ? compare(*version, target.version) : Order::unordered;
}

} // namespace reconcile
