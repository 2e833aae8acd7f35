#include "reconcile/plan/assess.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/health.hpp"

namespace reconcile {
namespace {

Verb verb_for(const Target& target, const Release& release, const Policy& policy) {
  const ReleaseState state = classify(target, release).state;
  const bool has_version =
      state == ReleaseState::current || state == ReleaseState::other_app_version;
  if (!can_build_on(release) || (has_version && !policy.reapply)) return Verb::none;
  // What is deployed already meets the minimum, and the minimum itself would be a downgrade.
  const Revision* deployed = release.deployed();
  const bool is_above_minimum = deployed != nullptr && deployed != release.newest() &&
                                target.match == Target::Match::minimum &&
                                order_of(*deployed, target) == chartcache::Order::newer;
  return is_above_minimum ? Verb::rollback : Verb::upgrade;
}

} // namespace

const Revision* AssessedRelease::rollback_to() const {
  if (!rolls_back()) return nullptr;
  return target() != nullptr ? release.deployed() : goal_revision();
}

bool AssessedRelease::changes_records() const {
  return !stays() || (assessment.state == ReleaseState::current && !change.apis.rewritten.empty());
}

std::string AssessedRelease::hook_event_of(Action action) const {
  if (action == Action::uninstall) return "delete";
  return change.installs ? "install" : std::string(name_of(action));
}

TargetComparison AssessedRelease::compare_with_goal(const Release& history) const {
  return std::visit([&](const auto& goal) { return classify(goal, history); }, change.goal);
}

AssessedRelease assess(Change change, Release release, const Controllers& controllers,
                       const Policy& policy) {
  AssessedRelease assessed{std::move(release), std::move(change)};
  const Release& history = assessed.release;
  assessed.assessment = assessed.compare_with_goal(history);
  assessed.is_out_of_helms_reach = history.has_objects_elsewhere() && assessed.runs_helm();
  if (assessed.is_out_of_helms_reach) assessed.change.verb = Verb::none;
  assessed.owner = controllers.owner;
  assessed.writer = judge_writer(history, controllers, policy);
  return assessed;
}

AssessedRelease assess(Target target, Release release, const Controllers& controllers,
                       const Policy& policy) {
  const Revision* good = release.last_good();
  if (target.is_chart_guessed && good != nullptr && !good->chart.empty())
    target.chart = good->chart;
  const Revision* newest = release.newest();
  Change change{.verb = verb_for(target, release, policy),
                .goal = target,
                .finishes_our_work = newest != nullptr && Mark::on(newest->number, newest->labels),
                .command = next_command({"apply"})};
  return assess(std::move(change), std::move(release), controllers, policy);
}

ReleaseSummary summarise(const AssessedRelease& assessed) {
  const Release& release = assessed.release;
  const Target* target = assessed.target();
  const int number = release.newest() == nullptr ? 0 : release.newest()->number;
  std::string goal;
  if (target != nullptr) {
    goal = target->version.text();
  } else if (!assessed.uninstalls() && assessed.change.verb != Verb::forget) {
    goal = assessed.goal_revision()->version;
  }
  return {.id = release.id,
          .assessment = assessed.assessment,
          .revision = number == 0 ? std::nullopt : std::optional(number),
          .status =
              release.newest() == nullptr ? RevisionStatus::unknown : release.newest()->status,
          .age = release.age(),
          .deployed = release.deployed() == nullptr ? "" : release.deployed()->version,
          .target = goal,
          .is_minimum = target != nullptr && target->match == Target::Match::minimum,
          .owner = assessed.owner};
}

} // namespace reconcile
