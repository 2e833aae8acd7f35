#pragma once

#include <optional>
#include <string>
#include <variant>

#include "reconcile/plan/policy.hpp"
#include "reconcile/plan/state.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {

// A release with all that its history and its controllers tell.
struct AssessedRelease {
  Release release;
  Destination destination;
  Assessment assessment;
  Goal goal;
  Owner owner;
  WriterVerdict writer;
  bool is_repair = false;

  const ReleaseId& id() const { return release.id; }
  // Null where the destination is a revision.
  const Target* target() const { return std::get_if<Target>(&destination); }

  template <class Kind>
  bool has_goal() const {
    return std::holds_alternative<Kind>(goal);
  }
  // Null unless the goal is a rollback.
  const Revision* rollback_to() const {
    return has_goal<Rollback>() ? &std::get<Rollback>(goal).to : nullptr;
  }
};

AssessedRelease assess(Target target, Release release, const Controllers& controllers,
                       const Policy& policy);
// For going back to an earlier revision.
AssessedRelease assess_rollback(Release release, const Revision& to, const Controllers& controllers,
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
