#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// The live side of the objects in a manifest.
class LiveObjects {
 public:
  explicit LiveObjects(ClusterReader& reader) : reader_(reader) {}

  // Where such objects live; nothing if the server does not know the kind.
  std::optional<Resource> resource_of(const ObjectKey& key, const io::Value& object,
                                      const std::string& release_namespace);

  bool is_cluster_wide(const ObjectKey& key, const io::Value& object);
  // The API version in which the server has this kind: the given one, or else the one that it
  // prefers. Empty if the kind is gone. Throws if discovery does not answer for the group.
  std::string served_version(const std::string& api_version, const std::string& kind);
  // Call it after a change to CRDs.
  void forget_discovery() { discovery_.clear(); }
  // Whether discovery lists this CRD's kind by now, in every version that it serves.
  bool serves(const io::Value& crd);
  std::optional<io::Value> find(const ObjectKey& key, const io::Value& object,
                                const std::string& release_namespace);

  // Within the reader's read_once(), these are then read side by side.
  void read_ahead(const Objects& objects, const std::string& release_namespace);
  // The same for the discovery of a manifest's kinds, for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> discover_ahead(std::string_view manifest);
  // Those that exist.
  Objects find_all(const Objects& objects, const std::string& release_namespace);

  // As Helm would for this release. It is not an error if the object already exists.
  void create(Api& writer, const ObjectKey& key, io::Value object, const ReleaseId& release);
  // Deletes this very object, and no other that has taken its name since.
  enum class Dependents { remove, keep };
  void remove(Api& writer, const ObjectKey& key, const io::Value& live,
              const std::string& release_namespace, Dependents dependents = Dependents::remove);

  // The UIDs of a live CRD's objects, in all namespaces; nothing if they cannot be listed.
  std::optional<std::set<std::string>> instances_of(const io::Value& crd);
  // A few of them that have finalizers, with only their metadata.
  Objects holders_of(const io::Value& crd);

 private:
  // False if they cannot be listed.
  bool for_each_instance(const io::Value& crd, const std::function<void(const io::Value&)>& take);

  ClusterReader& reader_;
  std::map<std::string, std::vector<io::Value>> discovery_; // By API version.
};

} // namespace reconcile
