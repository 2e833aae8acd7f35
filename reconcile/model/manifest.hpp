#pragma once

#include <compare>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

// What makes two objects the same one. The API version does not.
struct ObjectKey {
  std::string kind;
  std::string name;
  std::string group;
  std::string ns; // Empty for the release's own, and for a cluster-wide object.

  std::string text() const;
  // Its kind, as kubectl takes it.
  std::string resource() const;
  bool is_crd() const { return kind == "CustomResourceDefinition"; }
  bool is_secret() const { return kind == "Secret" && group.empty(); }
  // Kubernetes itself does not have its kind.
  bool is_custom() const;
  // A Deployment, StatefulSet or DaemonSet.
  bool is_workload() const;
  // A workload, a bare pod, or the older kinds that keep pods running.
  bool runs_pods() const;
  // Deleting it destroys more than the object itself.
  bool holds_data() const;
  friend auto operator<=>(const ObjectKey&, const ObjectKey&) = default;
};

using Objects = std::map<ObjectKey, io::Value>;

// An object that Helm makes at certain events, and does not track from one revision to the next.
struct Hook {
  ObjectKey key;
  io::Value object;
  io::Strings events;
  bool deleted_before = false; // Helm deletes an existing object of this name first.
  bool deleted_after = false;
  bool deleted_on_failure = false;
  bool has_stopped_helm = false; // The newest revision has failed because its object was there.

  // `action` is "install", "upgrade", "rollback" or "delete".
  bool runs_at(const std::string& action) const;
};

// What an object's annotations say of it as a hook. It has no events if it is none.
Hook hook_settings_of(const io::Value& object);

// What a chart rendered to.
struct Manifest {
  Objects objects;
  std::vector<Hook> hooks;

  Objects hook_objects_at(const std::string& action) const;
};

// With the namespace that the object itself names.
ObjectKey key_of(const io::Value& object);

// Whether an object has no namespace. Charts often give it one, which the API server ignores.
using IsClusterWide = std::function<bool(const ObjectKey&, const io::Value&)>;

Manifest parse_manifest(std::string_view text, const std::string& release_namespace,
                        const IsClusterWide& is_cluster_wide = {});
// Only its objects that run pods, without the cost of parsing the rest.
Objects parse_workloads(std::string_view text, const std::string& release_namespace);

// By object and container.
std::map<std::string, std::string> images_in(const Objects& objects);

// The objects of `these` that `those` lacks.
Objects without(const Objects& these, const Objects& those);

// Null if `objects` lacks it.
const io::Value& object_in(const Objects& objects, const ObjectKey& key);

// Whether one of the CRDs among `objects` is that of this object's kind.
bool has_crd_of(const ObjectKey& key, const Objects& objects);

// The release that Helm takes a live object to belong to, as NAMESPACE/NAME; empty for none.
std::string release_of_object(const io::Value& live);

inline bool is_terminating(const io::Value& live) {
  return live["metadata"].has("deletionTimestamp");
}

// Whether helm.sh/resource-policy stops Helm from deleting it.
bool is_kept(const io::Value& object);

// Its managedFields take about half of the memory of a live object.
io::Value without_managers(io::Value live);

} // namespace reconcile
