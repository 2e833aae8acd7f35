#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "reconcile/model/command.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/helm_line.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

struct ReleaseFacts;

enum class Verb {
  none,
  upgrade, // Or install.
  rollback,
  uninstall,
  // Only Helm's records change.
  unlock,
  forget,
};

// The step in which Helm does it. Nothing if that takes no Helm.
constexpr std::optional<Action> helm_action_of(Verb verb) {
  switch (verb) {
    case Verb::upgrade: return Action::upgrade;
    case Verb::rollback: return Action::rollback;
    case Verb::uninstall: return Action::uninstall;
    case Verb::none:
    case Verb::unlock:
    case Verb::forget: break;
  }
  return std::nullopt;
}

// All that a command decides about one release. Nothing that reads it knows the command.
struct Change {
  Verb verb = Verb::none;
  // A stored revision, or the one that the rehearsal of `line` has shown. Or a chart to fetch.
  std::variant<Revision, Target> goal;
  std::optional<HelmLine> line; // The user's own Helm command. Without it, we write one.
  bool installs = false;        // Helm compares with no earlier manifest.
  bool runs_hooks = true;
  ServedApis apis;

  bool is_by_helm_alone = false;  // As a script does it, which cannot edit Helm's records.
  bool clears_the_way = false;    // For the next upgrade, which is someone else's.
  bool asks_owner = false;        // To try again afterwards, if it is a controller that can.
  bool waits_for_rancher = true;  // An old Rancher pod could undo it.
  bool finishes_our_work = false; // The newest revision is ours, and not done until it is ready.
  std::string target_set;         // By which `undo` finds it. Empty if it leaves no mark.
  std::optional<Command> command; // To run it again. Nothing if that may hold secrets.
  // The command's own guard. It is given what the release's state has led to.
  std::function<void(const ReleaseFacts&, const Policy&, Findings&)> guard;
};

} // namespace reconcile
