#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/io/value.hpp"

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
  bool is_workload() const;
  friend auto operator<=>(const ObjectKey&, const ObjectKey&) = default;
};

using Objects = std::map<ObjectKey, io::Value>;

// What a chart rendered to.
struct Manifest {
  Objects objects;
  Objects hooks; // Helm does not track these from one revision to the next.
};

Manifest parse_manifest(std::string_view text, const std::string& release_namespace);

// Only its Deployments, StatefulSets and DaemonSets, without the cost of parsing the rest.
Objects parse_workloads(std::string_view text, const std::string& release_namespace);

// The objects of `these` that `those` lacks.
Objects without(const Objects& these, const Objects& those);

// Whether helm.sh/resource-policy stops Helm from deleting it.
bool is_kept(const io::Value& object);

// Whether a hook runs at `phase`: "upgrade" or "rollback".
bool runs_at(const io::Value& hook, std::string_view phase);

} // namespace reconcile
