#include "reconcile/plan/assess.hpp"

namespace reconcile {
namespace {

// Whether its history is one that Helm can build on.
bool can_move(const Release& release, State state) {
  if (state == State::uninstalling || state == State::corrupt || state == State::too_large ||
      state == State::missing)
    return false;
  return release.deployed() == nullptr || release.deployed()->damage.empty();
}

Goal goal_for(const Target& target, const Release& release, State state, const Policy& policy) {
  const bool has_version = state == State::current || state == State::other_app_version;
  if (!can_move(release, state) || (has_version && !policy.reapply)) return Stay{};
  // What is deployed already meets the minimum, and the minimum itself would be a downgrade.
  const Revision* deployed = release.deployed();
  if (deployed != nullptr && deployed != release.newest() &&
      target.match == Target::Match::minimum &&
      order_of(*deployed, target) == chartcache::Order::newer)
    return Rollback{*deployed};
  return Upgrade{};
}

} // namespace

AssessedRelease assess(Target target, Release release, const Controllers& controllers,
                       const Policy& policy) {
  Assessment assessment = classify(target, release);
  Goal goal = goal_for(target, release, assessment.state, policy);
  WriterVerdict writer = judge_writer(release, controllers, policy);
  return {std::move(release), std::move(target), std::move(assessment),
          std::move(goal),    controllers.owner, std::move(writer)};
}

AssessedRelease assess_rollback(Release release, const Revision& to, const Controllers& controllers,
                                const Policy& policy) {
  Assessment assessment = classify(to, release);
  // One that is back already may still have saved settings to be restored.
  const bool moves = can_move(release, assessment.state) && !is_back_at(*release.newest(), to);
  WriterVerdict writer = judge_writer(release, controllers, policy);
  return {std::move(release),    to,
          std::move(assessment), moves ? Goal(Rollback{to}) : Stay{},
          controllers.owner,     std::move(writer)};
}

ReleaseSummary summarise(const AssessedRelease& assessed) {
  const Release& release = assessed.release;
  const Target* target = assessed.target();
  return {.id = release.id,
          .assessment = assessed.assessment,
          .revision =
              release.newest() == nullptr ? std::nullopt : std::optional(release.newest()->number),
          .status = release.newest() == nullptr ? Status::unknown : release.newest()->status,
          .age = release.age(),
          .deployed = release.deployed() == nullptr ? "" : release.deployed()->version,
          .target = target == nullptr ? std::get<Revision>(assessed.destination).version
                                      : target->version.text(),
          .is_minimum = target != nullptr && target->match == Target::Match::minimum,
          .owner = assessed.owner};
}

} // namespace reconcile
