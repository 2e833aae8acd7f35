#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reconcile/kube/objects.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// A claim that a StatefulSet makes for one of its pods.
struct SetClaim {
  std::int64_t pod = 0; // Its number.
  bool has_pod = false;

  friend bool operator==(const SetClaim&, const SetClaim&) = default;
};

// Finds the objects with data that Kubernetes deletes together with another object. All keys that
// it returns have their namespace.
class Dependents {
 public:
  Dependents(Api& reader, LiveObjects& objects) : reader_(reader), objects_(objects) {}

  // Those that `live` owns, directly or through other objects.
  std::set<ObjectKey> owned_by(const io::Value& live);
  // The same for the objects with these UIDs, in any namespace.
  std::set<ObjectKey> owned_by_any(const std::set<std::string>& uids);
  // The claims that are named after a StatefulSet's templates. The set need not exist.
  std::map<ObjectKey, SetClaim> claims_of(const io::Value& stateful_set, const std::string& ns);
  // The claims of one namespace. For an empty one, the metadata of each object with data anywhere.
  const Objects& data_in(const std::string& ns);

  // Within the reader's read_once(), this starts to read that for one namespace.
  void read_ahead(const std::string& ns);

  // Where one of those is in the API.
  std::string path_of(const ObjectKey& key) const;

  // Why some objects could not be read, if that is so. Then more may be owned than was found.
  const std::optional<Denial>& unread() const { return unread_; }
  // Where that was the fault of the server, and no lack of a right.
  const std::optional<io::Error>& failure() const { return failure_; }

 private:
  const Objects& custom_data_in(const std::string& ns);
  std::set<ObjectKey> owned_among(const Objects& objects, const std::set<std::string>& uids);
  std::map<ObjectKey, Resource> served_data_kinds(const std::string& ns);
  void try_to_read(const ObjectKey& kind, const std::function<void()>& read);
  bool is_under(const io::Value& metadata, const std::set<std::string>& uids, int depth);

  Api& reader_;
  LiveObjects& objects_;
  std::map<std::string, Objects> data_;
  std::map<std::string, Objects> custom_data_;
  std::map<ObjectKey, std::string> custom_paths_;
  std::optional<Denial> unread_;
  std::optional<io::Error> failure_;
  std::map<std::string, io::Value> owners_; // Their metadata, by UID.
};

} // namespace reconcile
