#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/model/release.hpp"
#include "reconcile/plan/state.hpp"
#include "reconcile/rancher/owner.hpp"
#include <array>

namespace reconcile {

// The ways in which `repair` can end an unfinished revision.
enum class Strategy { rollback, finish, unlock, uninstall, forget };

inline constexpr std::array strategies{Strategy::rollback, Strategy::finish, Strategy::unlock,
                                       Strategy::uninstall, Strategy::forget};

constexpr std::string_view name_of(Strategy strategy) {
  switch (strategy) {
    case Strategy::rollback: return "rollback";
    case Strategy::finish: return "finish";
    case Strategy::unlock: return "unlock";
    case Strategy::uninstall: return "uninstall";
    case Strategy::forget: break;
  }
  return "forget";
}

// What a release's history says of it, whatever version is wanted. Every command goes by this.
struct HistoryHealth {
  ReleaseState state = ReleaseState::missing; // `current` for any deployed version.
  std::string reason;
  bool blocks_upgrade = false;        // `helm upgrade --install` fails on it.
  std::vector<Strategy> ways_out;     // Those worth printing, the best first.
  std::optional<Strategy> by_default; // What `repair` does if it is given no strategy.

  bool is_stuck() const { return blocks_upgrade || state == ReleaseState::failed; }
};

HistoryHealth health_of(const Release& release, const Owner& owner = {});

// Why this strategy is not for this release; empty if it is.
std::string why_unfit(Strategy strategy, const Release& release);

// Whether an uninstall has begun or ended.
bool is_removed(const Release& release);
// The Helm command that made this unfinished revision: "install", "upgrade" or "rollback".
std::string unfinished_action(const Release& release, const Revision& revision);
// Whether the newest attempt is a rollback that leads away from the last good revision.
bool has_unfinished_rollback(const Release& release);

} // namespace reconcile
