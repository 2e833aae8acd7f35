#include "reconcile/plan/assess.hpp"
#include "reconcile/plan/condition.hpp"

namespace reconcile {
namespace {

// Whether its history is one that Helm can build on.
bool can_move(const Release& release, State state) {
  if (state == State::uninstalling || state == State::corrupt || state == State::too_large ||
      state == State::missing)
    return false;
  return release.deployed() == nullptr || release.deployed()->damage.empty();
}

Move move_for(const Target& target, const Release& release, State state, const Policy& policy) {
  const bool has_version = state == State::current || state == State::other_app_version;
  if (!can_move(release, state) || (has_version && !policy.reapply)) return Move::stay;

  // What is deployed already meets the minimum, and the minimum itself would be a downgrade.
  const Revision* deployed = release.deployed();
  const bool is_above_minimum = deployed != nullptr && deployed != release.newest() &&
                                target.match == Target::Match::minimum &&
                                order_of(*deployed, target) == chartcache::Order::newer;
  return is_above_minimum ? Move::rollback : Move::upgrade;
}

Move move_for(const Undo& undo, const Release& release, State state) {
  return can_move(release, state) && !is_back_at(*release.newest(), undo.to) ? Move::rollback
                                                                             : Move::stay;
}

Move move_for(const Repair& repair, const Release& release, State state) {
  const Status status = release.newest()->status;
  if (state == State::corrupt || state == State::too_large || status == Status::deployed ||
      !release.last_good()->damage.empty())
    return Move::stay;
  if (repair.strategy && !why_unfit(*repair.strategy, release).empty()) return Move::stay;
  if (repair.strategy == Strategy::uninstall) return Move::uninstall;
  if (repair.strategy == Strategy::forget) return Move::forget;
  if (repair.strategy && repair.strategy != Strategy::unlock) return Move::rollback;
  const bool has_wrong_records =
      repair.apis.rewritten.contains(release.base()->number) || !release.open_copies.empty();
  return is_pending(status) || (state == State::failed && has_wrong_records) ? Move::unlock
                                                                             : Move::stay;
}

} // namespace

const Revision* AssessedRelease::rollback_to() const {
  if (move != Move::rollback) return nullptr;
  return target() != nullptr ? release.deployed() : revision_of(operation);
}

const ServedApis* AssessedRelease::served_apis() const {
  if (repair() != nullptr) return &repair()->apis;
  return helm_upgrade() == nullptr ? nullptr : &helm_upgrade()->apis;
}

std::string AssessedRelease::hook_event_of(Action action) const {
  if (action == Action::uninstall) return "delete";
  return installs() ? "install" : std::string(name_of(action));
}

bool AssessedRelease::runs_hooks() const {
  if (!moves_by_helm()) return false;
  if (helm_upgrade() != nullptr) return !helm_upgrade()->line.is_on("--no-hooks");
  return repair() == nullptr || repair()->runs_hooks;
}

std::optional<Command> AssessedRelease::command() const {
  if (is<HelmUpgrade>()) return std::nullopt;
  if (is<Repair>()) return next_command({"repair", id().text()});
  return next_command({target() == nullptr ? "undo" : "apply"});
}

AssessedRelease assess(Operation operation, Release release, const Controllers& controllers,
                       const Policy& policy) {
  if (auto* upgrade = std::get_if<Upgrade>(&operation)) {
    const Revision* good = release.last_good();
    if (upgrade->target.is_chart_guessed && good != nullptr && !good->chart.empty())
      upgrade->target.chart = good->chart;
  }
  AssessedRelease assessed{std::move(release), std::move(operation)};
  const Release& history = assessed.release;
  assessed.assessment = classify(assessed.operation, history);
  const State state = assessed.assessment.state;
  if (const Target* target = assessed.target()) {
    assessed.move = move_for(*target, history, state, policy);
  } else if (const Repair* repair = assessed.repair()) {
    assessed.move = move_for(*repair, history, state);
  } else if (assessed.is<HelmUpgrade>()) {
    assessed.move =
        state == State::missing || can_move(history, state) ? Move::upgrade : Move::stay;
  } else {
    assessed.move = move_for(std::get<Undo>(assessed.operation), history, state);
  }
  assessed.is_out_of_helms_reach = history.has_objects_elsewhere() && assessed.moves_by_helm();
  if (assessed.is_out_of_helms_reach) assessed.move = Move::stay;

  assessed.owner = controllers.owner;
  assessed.writer = judge_writer(history, controllers, policy);
  return assessed;
}

ReleaseSummary summarise(const AssessedRelease& assessed) {
  const Release& release = assessed.release;
  const Target* target = assessed.target();
  const int number = release.newest() == nullptr ? 0 : release.newest()->number;
  std::string goal;
  if (target != nullptr) {
    goal = target->version.text();
  } else if (assessed.move != Move::uninstall && assessed.move != Move::forget) {
    goal = revision_of(assessed.operation)->version;
  }
  return {.id = release.id,
          .assessment = assessed.assessment,
          .revision = number == 0 ? std::nullopt : std::optional(number),
          .status = release.newest() == nullptr ? Status::unknown : release.newest()->status,
          .age = release.age(),
          .deployed = release.deployed() == nullptr ? "" : release.deployed()->version,
          .target = goal,
          .is_minimum = target != nullptr && target->match == Target::Match::minimum,
          .owner = assessed.owner};
}

} // namespace reconcile
