#pragma once

#include <optional>
#include <string>
#include <variant>

#include "reconcile/model/command.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/plan/state.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {

// A release with all that its history and its controllers tell.
struct AssessedRelease {
  Release release;
  Operation operation;
  Assessment assessment;
  Move move = Move::stay;
  Owner owner;
  WriterVerdict writer;

  bool is_out_of_helms_reach = false; // It should move, and Helm would make a second copy of it.
  std::set<ObjectKey> unstarted_hooks;
  io::Strings exact_numbers;

  const ReleaseId& id() const { return release.id; }
  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(operation);
  }
  // Each is null where it does not apply.
  const Target* target() const { return target_of(operation); }
  const Repair* repair() const { return std::get_if<Repair>(&operation); }
  const HelmUpgrade* helm_upgrade() const { return std::get_if<HelmUpgrade>(&operation); }
  const ServedApis* served_apis() const;
  const Revision* rollback_to() const;

  // Whether `helm upgrade --install` would install it.
  bool installs() const {
    return move == Move::upgrade && release.newest()->status == Status::uninstalled;
  }
  // As in a hook's "pre-delete".
  std::string hook_event_of(Action action) const;
  bool moves_by_helm() const {
    return move == Move::upgrade || move == Move::rollback || move == Move::uninstall;
  }
  bool runs_hooks() const;

  // The command that the user has run, or is about to. Nothing if it may hold secrets.
  std::optional<Command> command() const;
};

AssessedRelease assess(Operation operation, Release release, const Controllers& controllers,
                       const Policy& policy);

// One row of a report.
struct ReleaseSummary {
  ReleaseId id;
  Assessment assessment;
  std::optional<int> revision; // The newest. The status and the age are its own.
  Status status = Status::unknown;
  std::optional<io::Duration> age;
  std::string deployed; // The version; empty for none.
  std::string target;
  bool is_minimum = false;
  Owner owner;
};

ReleaseSummary summarise(const AssessedRelease& assessed);

} // namespace reconcile
