#pragma once

#include <array>
#include <optional>
#include <set>
#include <string_view>
#include <variant>

#include "reconcile/model/helm_line.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/model/target.hpp"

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

struct Upgrade {
  Target target;
};

// The same, by helm and kubectl alone, which cannot edit Helm's records.
struct ScriptedUpgrade {
  Target target;
};

struct Undo {
  Revision to;
};

// A history whose stored manifests have removed APIs. In memory they have served ones.
struct ServedApis {
  std::set<int> rewritten; // The revisions.
  std::set<std::string> changes;
};

// The user's own `helm upgrade`.
struct HelmUpgrade {
  HelmLine line;
  Revision to; // As its rehearsal has shown it. Before that, it has only values to mask.
  ServedApis apis;
};

struct Repair {
  std::optional<Strategy> strategy; // Nothing for a release that is not stuck.
  Revision to;
  bool runs_hooks = true;
  ServedApis apis;
  bool fleet_is_stuck = false; // The release of Fleet itself.
};

// What a run is asked to do to one release.
using Operation = std::variant<Upgrade, ScriptedUpgrade, HelmUpgrade, Undo, Repair>;

// Each operation has exactly one of these two.
inline const Target* target_of(const Operation& operation) {
  if (const auto* upgrade = std::get_if<Upgrade>(&operation)) return &upgrade->target;
  const auto* scripted = std::get_if<ScriptedUpgrade>(&operation);
  return scripted == nullptr ? nullptr : &scripted->target;
}

inline const Revision* revision_of(const Operation& operation) {
  if (const auto* undo = std::get_if<Undo>(&operation)) return &undo->to;
  if (const auto* upgrade = std::get_if<HelmUpgrade>(&operation)) return &upgrade->to;
  const auto* repair = std::get_if<Repair>(&operation);
  return repair == nullptr ? nullptr : &repair->to;
}

// What that takes, given the release's history.
enum class Move {
  stay,
  upgrade,
  rollback,
  uninstall,
  // Only Helm's records change.
  unlock,
  forget,
};

} // namespace reconcile
