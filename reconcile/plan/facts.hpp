#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "chartcache/chart/archive.hpp"
#include "reconcile/helm/arguments.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/model/step.hpp"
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
  Objects holders; // Of a CRD that is being deleted: the metadata of a few objects with finalizers.
  std::optional<std::size_t> instances; // Of a CRD, if they could be counted.
  std::set<ObjectKey> dependents; // The objects with data that it owns, with their namespaces.
  // Of a CRD: the fields that the wanted schema lacks, and how many objects have each.
  std::map<std::string, std::size_t> pruned_fields;

  std::string release() const { return release_of_object(object); }
};

// What the cluster holds of a release.
struct LiveState {
  std::map<ObjectKey, LiveObject> objects; // Of the hooks and objects in any of its manifests.
  std::map<ObjectKey, std::map<ObjectKey, SetClaim>> claims; // By StatefulSet.
  Objects all_claims; // Of the namespaces in which a workload of the release mounts one.

  // Null if it does not exist.
  const io::Value& object(const ObjectKey& key) const;
};

// The objects that a change would touch, as the manifests and the API server have them.
struct Inspection {
  ReleaseId id;
  Mask mask;
  Manifest wanted;
  std::map<int, Manifest> manifests; // Of each revision that is no working copy.
  std::vector<int> applied;          // The revisions whose fields the live objects may hold.
  LiveState live;
  Objects removed_apis;         // In the stored manifest that Helm has to read.
  Objects unknown_kinds;        // In `wanted`.
  std::vector<Hook> next_hooks; // Where the next upgrade is the user's own.
  Objects recreatable;          // Those of `wanted` that --recreate names.
  Objects recreated;            // Those of them that need it, as they are live.
  int wanted_number = 0;        // The revision that `wanted` and the next two are of.
  io::Value values;
  io::Value chart_defaults;
  std::optional<Objects> rendered_again; // The Secrets of `wanted`, from a second rehearsal.

  const Objects& objects_of(const Revision& revision) const {
    return manifests.at(revision.number).objects;
  }
};

// What is going on around the release now.
struct Activity {
  io::Strings unready_workloads;
  io::Strings rancher_operations;
  bool has_settings_to_keep = false;
  bool has_saved_settings = false; // Left by a run that was killed.
};

// Each stage is absent where the change has no use for it, or an earlier one has failed.
struct ReleaseFacts : AssessedRelease {

  HelmVersion helm;
  std::optional<ChartFacts> chart;
  std::optional<Inspection> inspection;
  std::optional<Activity> activity;
  bool has_new_namespace = false; // Helm would create it.
  std::set<ObjectKey> unstarted_hooks;
  Objects grown_claims;      // As the goal of a rollback has them now.
  io::Strings exact_numbers; // As in HelmInput.
  io::Strings denied_permissions;
  std::string other_run; // The Lease and its holder, if that is another helm-reconcile.
  Findings findings;     // Met while gathering.
  Objects secrets_read;  // By Helm in the rehearsals, as for a chart's `lookup`.

  Mask mask() const;
  // What the step gives to Helm. There must be an inspection.
  const Manifest& manifest_of(const Step& step) const;
  // The hooks that the step runs; none without an inspection.
  std::vector<Hook> hooks_of(const Step& step) const;
};

struct ClusterFacts {
  RancherView rancher;
  std::string kubernetes_version;
  std::string rancher_unready; // Why Rancher has not rolled out; empty if it has, or is absent.
  Findings findings;
};

} // namespace reconcile
