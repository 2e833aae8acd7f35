#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "chartcache/chart/archive.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/model/webhook.hpp"
#include "reconcile/plan/assess.hpp"
#include "reconcile/rancher/forecast.hpp"

// All that the planner knows. Gathering it is I/O and happens elsewhere.
namespace reconcile {

struct ChartFacts {
  chartcache::ChartMetadata metadata;
  std::string sha256;
  std::string path;
  std::string source;
  std::string url;
};

// An object that exists in the cluster.
struct LiveObject {
  io::Value object;
  std::string owner; // The release that Helm takes it to belong to, as NAMESPACE/NAME, if any.
  bool kept = false; // By helm.sh/resource-policy, which stops Helm deleting it.
  std::optional<std::size_t> instances; // Of a CRD, if they could be counted.
  // These have their namespaces.
  std::set<ObjectKey> dependents;           // The objects with data that are deleted with it.
  std::map<ObjectKey, std::int64_t> claims; // Of a StatefulSet, with the number of each one's pod.
};

// The API server's answer to the dry run of a write.
struct RejectedWrite {
  ObjectKey key;
  io::Value object;
  long status = 0;
  std::string message;
  std::optional<WebhookEntry> webhook; // The one that did not answer.
};

// Why the API server would not let Helm record a revision.
struct RecordRefusal {
  std::string message;
  std::optional<WebhookEntry> webhook;
};

// Helm's dry run of an upgrade.
struct HelmPreview {
  io::Value record;  // What the upgrade would store. Null if the chart does not render.
  std::string error; // It may hold secrets until the gathering is done.
  std::optional<FindingId> refusal; // The cause of that error, if a retry would meet it again.
  bool is_history_assumed = false; // Helm was told what the history will be, and checked no object.
};

// What this account may not do, or the API server will not take.
struct Access {
  io::Strings denied_permissions;
  std::optional<RecordRefusal> record_refusal;
};

// The objects that a change would touch, as the manifests and the API server have them.
struct Inspection {
  ReleaseId id;
  Action action = Action::upgrade; // Or a rollback: how Helm gets to `wanted`.
  Mask mask;
  Manifest wanted;
  std::map<int, Manifest> manifests;     // Of each of the release's revisions.
  bool helm_applies_server_side = false; // Whether this Helm can.
  bool writes_all = false; // No revision is deployed, so any object may be missing or another's.

  std::map<ObjectKey, LiveObject> live; // Of the hooks and objects in any of these manifests.
  Objects removed_apis;                 // In the stored manifests that Helm has to read.
  Objects unknown_kinds;                // In `wanted`.
  std::vector<RejectedWrite> rejected_writes;
  std::vector<RejectedWrite> rejected_recovery_writes; // Of the rollback before an upgrade.

  const Objects& objects_of(const Revision& revision) const {
    return manifests.at(revision.number).objects;
  }
  Objects wanted_hooks() const { return wanted.hook_objects_at(std::string(name_of(action))); }
};

// What is going on around the release now.
struct Activity {
  io::Strings unready_workloads;
  io::Strings rancher_operations;
  bool has_settings_to_keep = false;
  bool has_saved_settings = false; // Left by a run that was killed.
};

// What only `repair` looks at.
struct RepairFacts {
  // The revisions whose manifests have removed APIs. In `release` they have served ones already.
  std::set<int> rewritten;
  std::set<std::string> api_changes;
  bool fleet_is_stuck = false; // The release of Fleet itself.
};

// Each stage is absent where the release's goal has no use for it, or an earlier one has failed.
struct ReleaseFacts : AssessedRelease {
  std::optional<ChartFacts> chart;
  std::optional<HelmPreview> preview;
  std::optional<Access> access;
  std::optional<Inspection> inspection;
  std::optional<Activity> activity;
  std::optional<RepairFacts> repair;
  Findings findings; // Met while gathering.

  Mask mask() const { return inspection ? inspection->mask : Mask(release); }
  bool lacks_permissions() const { return access && !access->denied_permissions.empty(); }
};

struct ClusterFacts {
  RancherView rancher;
  std::string kubernetes_version;
  std::string rancher_unready; // Why Rancher has not rolled out; empty if it has, or is absent.
  std::optional<std::string> lock_holder;
  io::Strings denied_permissions;
  Findings findings;
};

} // namespace reconcile
