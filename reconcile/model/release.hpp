#pragma once

#include <compare>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

struct ReleaseId {
  std::string ns;
  std::string name;

  std::string text() const { return ns + "/" + name; }
  friend auto operator<=>(const ReleaseId&, const ReleaseId&) = default;
};

// Helm's and Kubernetes' rules. A name that passes is inert in a URL, a selector and an argument.
bool is_release_name(std::string_view name);
bool is_namespace_name(std::string_view name);

// Of the Secret or ConfigMap that holds one revision.
std::string record_name(const std::string& release, int revision);

// Helm's own statuses.
enum class RevisionStatus {
  deployed,
  superseded,
  failed,
  pending_install,
  pending_upgrade,
  pending_rollback,
  uninstalling,
  uninstalled,
  unknown,
};

std::string_view name_of(RevisionStatus status);
RevisionStatus status_named(std::string_view name);
bool is_pending(RevisionStatus status);

// Versions 0.2.0 and 0.3.0 stored a working copy where we now show Helm another manifest.
enum class CopyState {
  none,
  open,   // Its manifest is a mix, so a rollback to it would mislead.
  closed, // It has since been made a true copy of another revision.
};

struct StoredHook {
  std::string manifest;
  std::string phase; // Of its last run, in Helm's words: Running, Succeeded or Failed.
};

// One record of Helm's history.
struct Revision {
  int number = 0;
  RevisionStatus status = RevisionStatus::unknown;
  std::optional<io::Time> created; // By the API server's clock.
  std::optional<io::Time>
      written; // When its payload last changed. Helm writes it before each hook.
  std::string resource_version;
  io::Value labels;
  CopyState copy = CopyState::none;

  // Why the record cannot be read. If so, all that follows is empty.
  std::string damage;
  bool is_too_large = false; // Then it may be valid, and only our own limit stops us.
  std::string objects_ns;    // Flux can keep the records in another namespace than the objects.
  std::string chart;
  std::string version;
  std::string app_version;
  std::string description;
  std::string began; // As its Helm wrote it, by that machine's clock.
  std::string manifest;
  std::vector<StoredHook> hooks;
  io::Value values; // The user's.
  io::Value chart_defaults;
  io::Value chart_annotations;
  bool server_side_apply = false;

  // As one manifest.
  std::string hooks_text() const;
  // When Helm began the work that its status tells of. An uninstall reuses the newest record.
  std::optional<io::Time> since() const {
    return status == RevisionStatus::uninstalling ? written : created;
  }
};

// Whether they have the same manifest, hooks and values.
bool have_same_content(const Revision& a, const Revision& b);

// Whether `revision` is a finished rollback to `goal`. Only Helm's description tells.
bool is_back_at(const Revision& revision, const Revision& goal);

inline bool is_rollback(const Revision& revision) {
  return revision.description.starts_with("Rollback ");
}

// Whether it ever was the deployed one.
bool was_deployed(const Revision& revision);

// Version 0.2.0 knew a working copy by this alone.
constexpr std::string_view working_copy_description = "Working copy, made by helm-reconcile";
inline bool is_working_copy(const Revision& revision) { return revision.copy != CopyState::none; }
// Later runs know such a revision by these last words of its description.
constexpr std::string_view failed_by_us = "marked as failed by helm-reconcile";
inline bool was_failed_by_us(const Revision& revision) {
  return revision.description.ends_with(failed_by_us);
}

// The part of a release's history that still affects the cluster.
struct Release {
  ReleaseId id;
  // Oldest first, from the last deployed revision on; all of them if none is deployed. An old
  // attempt that is just like a newer one is left out.
  std::vector<Revision> revisions;
  // Earlier revisions that also claim to be deployed.
  std::vector<Revision> also_deployed;
  // The numbers of its open working copies, however old.
  std::set<int> open_copies;
  // Old failed or pending revisions that were too many to read.
  std::size_t skipped_attempts = 0;
  io::Time seen_at; // By the API server's clock.
  bool is_in_config_maps = false;
  bool is_from_listing = false; // Then it has only its newest revision, with no values or manifest.

  // Helm's command line cannot work on a release whose objects are not beside its records.
  const std::string& objects_ns() const;
  bool has_objects_elsewhere() const { return objects_ns() != id.ns; }

  // Each is null where there is no such revision.
  const Revision* newest() const;
  const Revision* deployed() const;
  // What Helm upgrades from: the deployed one, else the newest.
  const Revision* base() const;
  // Whose values are the user's: the last one that was deployed since the install, else the
  // newest. It differs from base() after a failed rollback, which supersedes the deployed revision.
  const Revision* last_good() const;
  // The revision that `undo` returns to after an upgrade; 0 if none ever was deployed.
  int revision_to_return_to() const;
  // Whether any revision was deployed since the install.
  bool was_ever_deployed() const { return revision_to_return_to() != 0; }
  // The newest that is no working copy.
  const Revision* last_attempt() const;

  // Without its working copies, open or closed.
  Release without_copies() const;
  // The revisions that have written since the last sure success, and that one.
  std::vector<int> applied_revisions() const;
  // The newest revision's age, if that is known.
  std::optional<io::Duration> age() const;
};

// A history whose stored manifests have removed APIs. In memory they have served ones.
struct ServedApis {
  std::set<int> rewritten; // The revisions.
  std::set<std::string> changes;
};

// For an install: gives a release that does not exist an uninstalled revision 0 with no objects.
Release or_empty_history(Release release);

// Whether nobody has written to the history between the two readings.
bool is_unchanged(const Release& before, const Release& now);

} // namespace reconcile
