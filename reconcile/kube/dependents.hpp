#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reconcile/kube/objects.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// Finds the objects with data that Kubernetes deletes together with another object. All keys that
// it returns have their namespace.
class Dependents {
 public:
  Dependents(ClusterReader& reader, LiveObjects& objects) : reader_(reader), objects_(objects) {}

  // Those that `live` owns, directly or through other objects.
  std::set<ObjectKey> owned_by(const io::Value& live);
  // The claims that a StatefulSet has made from its templates, with the number of each one's pod.
  std::map<ObjectKey, std::int64_t> claims_of(const io::Value& stateful_set);

 private:
  // The metadata of each object with data, in one namespace or, for an empty one, anywhere.
  const Objects& data_in(const std::string& ns);
  bool is_under(const io::Value& metadata, const std::string& uid, int depth);

  ClusterReader& reader_;
  LiveObjects& objects_;
  std::map<std::string, Objects> data_;
  std::map<std::string, io::Value> owners_; // Their metadata, by UID.
};

} // namespace reconcile
