#include "reconcile/plan/state.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

using chartcache::Order;

Assessment classify_deployed(const Target& target, const Revision& revision) {
  const std::string& wanted = target.version.text();
  if (revision.chart != target.chart) {
    return {State::unordered,
            fmt::format("its chart is {}, and the target's is {}", revision.chart, target.chart)};
  }
  switch (order_of(revision, target)) {
    case Order::same:
      // Harvester's wait compares this too.
      if (target.app_version.empty() || target.app_version == revision.app_version)
        return {State::current, "deployed at the target"};
      return {State::other_app_version, fmt::format("its app version is {}, and the target's is {}",
                                                    revision.app_version, target.app_version)};
    case Order::older:
      return {State::behind, fmt::format("{} is older than {}", revision.version, wanted)};
    case Order::newer:
      return {target.match == Target::Match::minimum ? State::current : State::ahead,
              fmt::format("{} is newer than {}", revision.version, wanted)};
    case Order::unordered: break;
  }
  return {State::unordered, fmt::format("no rule says whether {} is older or newer than {}",
                                        revision.version, wanted)};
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
  const Revision* newest = release.newest();
  if (newest == nullptr) return {State::missing, "there is no such release"};
  if (!newest->damage.empty()) {
    return {newest->is_too_large ? State::too_large : State::corrupt,
            fmt::format("revision {} cannot be read: {}", newest->number, newest->damage)};
  }
  const std::string reason = fmt::format("revision {} ({}) is {}", newest->number, newest->version,
                                         name_of(newest->status));
  switch (newest->status) {
    case Status::deployed: return classify_deployed(target, *newest);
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

Order order_of(const Revision& revision, const Target& target) {
  const auto version = chartcache::Version::try_parse(revision.version);
  return version ? compare(*version, target.version) : Order::unordered;
}

} // namespace reconcile
