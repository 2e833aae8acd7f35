#pragma once

#include <set>

#include "reconcile/gateway/door.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

// Keeps the data that existed before a run from each write that the plan has not allowed to destroy
// it. That covers what no rehearsal sees, such as Helm's clean-up after a failure. Where it cannot
// tell, or cannot keep the data, it throws.
class DataKeeper {
 public:
  DataKeeper(Api& reader, Api& writer, std::string release_namespace,
             std::set<ObjectKey> deletable);

  // Before the run's first write.
  void begin();
  void note_made(const std::string& path) { made_.insert(path); }
  // After a hook, other objects may own the data.
  void forget_owners() { dependents_ = std::make_unique<Dependents>(reader_, objects_); }

  // False if the object itself must stay. Data that would go with it is made independent first.
  bool allow_deletion(const HelmRequest& request, const io::Value& live);
  // Changes a write of a StatefulSet, if that would scale it down over such data.
  void make_safe(HelmRequest& request);

  const io::Strings& kept() const { return kept_; }

 private:
  bool is_old(const std::string& path, const io::Value& live) const;
  bool is_bound_to_old_volume(const io::Value& claim);
  bool is_planned(ObjectKey key) const;
  bool must_stay(const ObjectKey& key, const std::string& path, const io::Value& live);
  std::map<std::string, ObjectKey> those_that_must_stay(const std::set<ObjectKey>& keys);
  bool has_what_must_stay(const ObjectKey& key);
  void retain_claims(const Route& route, const io::Value& stateful_set);
  void note_kept(ObjectKey key, const std::string& how = {});

  Api& reader_;
  Api& writer_;
  std::string ns_;
  std::set<ObjectKey> deletable_;
  LiveObjects objects_{reader_};
  std::unique_ptr<Dependents> dependents_;
  Snapshot at_start_{reader_};
  ApiRead claims_;
  io::Time began_;
  std::optional<std::string> claims_at_start_; // As the server has listed them.
  std::set<std::string> made_;
  io::Strings kept_;
};

} // namespace reconcile
