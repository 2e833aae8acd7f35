#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconcile/model/helm_line.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/rehearsal.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

enum class Action {
  pull,             // Get the verified chart.
  get_values,       // Take the user's values from `revision`.
  create_namespace, // For a first install. The release's Lease needs it.
  create_crds,      // Make `objects`, without which Helm cannot read a manifest.
  hold_job,         // Suspend the Job in which the release's controller runs Helm.
  save_settings,    // Save what another program wrote into the release's objects.
  mark_run,         // Label `revision`, so that `undo` knows of this run.
  mark_failed,      // Clear the pending `revision`.
  mark_superseded,  // Demote `revision`, the older of two deployed ones.
  remove,           // Delete `objects`, which abandoned revisions left behind.
  remove_hook,      // Delete `objects`, which hooks have left in Helm's way.
  recreate,         // Delete `objects`, so that the next step makes them again.
  forget,           // Hide all records from Helm.
  copy_record,      // Store `revision` again under a new number, with another manifest.
  close_copy,       // Make a working copy a true copy of `revision`.
  remove_copy,      // Delete `revision`, a working copy that no Helm has used.
  rollback,         // Go back to `revision`.
  upgrade,
  uninstall,
  restore_settings,
  verify,    // Check the result in the cluster.
  ask_owner, // Ask the release's controller to try again.
  resume_job,
};

std::string_view name_of(Action action);

// A run ends a phase before it begins the next.
enum class RunPhase {
  planning,    // These steps are only listed: the plan has needed them already.
  preparation, // The release is planned again after these.
  change,
  handover, // After all releases have settled, since a controller changes them again.
};

RunPhase phase_of(Action action);

// Where a copy of a record differs from the original.
struct RecordCopy {
  int number = 0;
  RevisionStatus status = RevisionStatus::unknown;
  std::string manifest;
  std::string description;
  CopyState state = CopyState::none;

  std::vector<StoredHook> hooks; // One for each of the original's. An empty one is left out.
};

// Helm finds what to change by comparing with one stored manifest. Where that does not tell what is
// in the cluster, or has removed APIs, Helm is shown another. The stored record stays as it is.
struct ShownRevision {
  int number = 0; // 0 where Helm sees the true record.
  std::string manifest;
  std::vector<StoredHook> hooks; // As in a RecordCopy.

  friend bool operator==(const ShownRevision& a, const ShownRevision& b) {
    return a.number == b.number && a.manifest == b.manifest;
  }
};

struct ShownHistory {
  ShownRevision compared; // Helm takes it from the list of records.
  ShownRevision goal;     // Of a rollback. Helm reads it by its name.

  bool is_true() const { return compared.number == 0 && goal.number == 0; }
  friend bool operator==(const ShownHistory&, const ShownHistory&) = default;
};

enum class ApplyMethod {
  client_side,
  server_side,
  client_side_forced, // Helm 4 would choose server-side.
};

// `apply` carries a step out; the script writer spells it as commands.
struct Step {
  Action action;
  std::string description;
  int revision = 0;
  Objects objects; // For a Helm step, those that it should drop.
  RecordCopy copy;
  ShownHistory shown;
  ApplyMethod method = ApplyMethod::client_side;
  bool runs_hooks = true;
  std::optional<Rehearsal> rehearsal;
  std::optional<HelmLine> line; // The user's own Helm command.

  bool runs_helm() const {
    return action == Action::upgrade || action == Action::rollback || action == Action::uninstall;
  }
  // Whether we delete `objects` ourselves.
  bool deletes() const {
    return action == Action::remove || action == Action::remove_hook || action == Action::recreate;
  }
  // Whether the rehearsal of this step has finished.
  bool is_rehearsed() const { return runs_helm() && rehearsal && rehearsal->error.empty(); }
  // Whether the rehearsal tells what becomes of this object.
  bool is_answered(const ObjectKey& key) const;
  bool edits_record() const;
  // Whether it goes around the pending status, which stops two Helms from running at once.
  bool ignores_pending() const;
};

using Steps = std::vector<Step>;

bool has_step(const Steps& steps, Action action);
// Null if there is none.
const Step* last_helm_step(const Steps& steps);

} // namespace reconcile
