#pragma once

#include <optional>
#include <string>
#include <variant>

#include "reconcile/model/command.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/plan/change.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/plan/state.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {

// A release with all that its history and its controllers tell.
struct AssessedRelease {
  Release release;
  Change change;
  TargetComparison assessment;
  Owner owner;
  WriterVerdict writer;
  bool is_out_of_helms_reach = false; // It should change, and Helm would make a second copy of it.

  const ReleaseId& id() const { return release.id; }

  // Each is null where it does not apply.
  const Target* target() const { return std::get_if<Target>(&change.goal); }
  const Revision* goal_revision() const { return std::get_if<Revision>(&change.goal); }
  const Revision* rollback_to() const;

  bool stays() const { return change.verb == Verb::none; }
  bool upgrades() const { return change.verb == Verb::upgrade; }
  bool rolls_back() const { return change.verb == Verb::rollback; }
  bool uninstalls() const { return change.verb == Verb::uninstall; }
  bool runs_helm() const { return helm_action_of(change.verb).has_value(); }
  bool runs_hooks() const { return runs_helm() && change.runs_hooks; }
  // Whether it does more than ask the controller to try again.
  bool changes_records() const;

  // As in a hook's "pre-delete".
  std::string hook_event_of(Action action) const;

  // What that history is to the goal.
  TargetComparison compare_with_goal(const Release& history) const;
};

AssessedRelease assess(Change change, Release release, const Controllers& controllers,
                       const Policy& policy);

// What it takes to bring a release to its target.
AssessedRelease assess(Target target, Release release, const Controllers& controllers,
                       const Policy& policy);

// One row of a report.
struct ReleaseSummary {
  ReleaseId id;
  TargetComparison assessment;
  std::optional<int> revision; // The newest. The status and the age are its own.
  RevisionStatus status = RevisionStatus::unknown;
  std::optional<io::Duration> age;
  std::string deployed; // The version; empty for none.
  std::string target;
  bool is_minimum = false;
  Owner owner;
};

ReleaseSummary summarise(const AssessedRelease& assessed);

} // namespace reconcile
