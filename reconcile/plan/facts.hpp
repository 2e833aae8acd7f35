#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "chartcache/chart/archive.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/model/webhook.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/plan/state.hpp"
#include "reconcile/rancher/system_charts.hpp"

// All that the planner knows. Gathering it is I/O and happens elsewhere.
namespace reconcile {

// Where a release is to be taken.
enum class Course { stay, upgrade, roll_back };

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
};

// Why the API server would not let Helm record a revision.
struct RecordRefusal {
  std::string message;
  std::optional<WebhookEntry> webhook;
};

struct ReleaseEvidence {
  Target target;
  Release release;
  Assessment assessment;
  Course course = Course::stay;
  std::optional<Revision> goal; // Of Course::roll_back.
  bool from_listing = false;    // Then there is no cluster, and only `chart` follows.

  rancher::Settings rancher;
  std::string targets_rancher; // The Rancher that the target belongs to, if that is known.

  std::optional<ChartFacts> chart;
  std::optional<Manifest> wanted;  // From Helm's dry run, or the goal's.
  io::Value record;                // What the upgrade or the rollback would store.
  std::string helm_error;          // Of that dry run.
  bool is_history_assumed = false; // Helm was told what the history will be, and checked no object.
  bool helm_applies_server_side = false; // Whether this Helm can.

  std::map<int, Manifest> manifests;    // Of each of the release's revisions.
  std::map<ObjectKey, LiveObject> live; // Of the hooks, and the objects that come, go or change.
  Objects removed_apis;                 // In the stored manifests that Helm has to read.
  Objects unknown_kinds;                // In `wanted`.
  std::vector<RejectedWrite> rejected_writes;
  std::vector<RejectedWrite> rejected_recovery_writes; // Of the rollback before an upgrade.
  io::Strings unready_workloads;
  io::Strings rancher_operations;
  io::Strings denied_permissions;
  std::optional<RecordRefusal> record_refusal;
  bool has_fleet_settings = false;
  bool has_saved_fleet_settings = false; // Left by a run that was killed.
  Findings findings;                     // Met while gathering.

  const Objects& objects_of(const Revision& revision) const;
  // "upgrade" or "rollback": the name of the hooks that run on the way to `wanted`.
  std::string action() const { return goal ? "rollback" : "upgrade"; }
  // Hides the values of every revision here.
  Mask mask() const;
};

struct ClusterEvidence {
  std::string kubernetes_version;
  std::string rancher_unready; // Why Rancher has not rolled out; empty if it has, or is absent.
  std::optional<std::string> lock_holder;
  io::Strings denied_permissions;
  Findings findings;
};

// Classifies the release and chooses its course.
ReleaseEvidence assess(Target target, Release release, const Policy& policy);

// For going back to `goal`, an earlier revision.
ReleaseEvidence assess_rollback(Release release, Revision goal);

} // namespace reconcile
