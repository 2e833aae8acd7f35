#pragma once

#include <map>
#include <set>

#include "reconcile/gateway/route.hpp"
#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

// Helm looks for each new object in turn, and nothing tells their names beforehand. So after the
// first miss in a collection, one list of names answers for the others.
class AbsentObjects {
 public:
  explicit AbsentObjects(Snapshot& snapshot) : snapshot_(snapshot) {}

  void note_miss(const Route& route);
  bool is_known_absent(const Route& route);

 private:
  struct Collection {
    bool is_read = false;
    std::optional<std::set<std::string>> names; // Nothing if they are too many, or forbidden.
  };

  Snapshot& snapshot_;
  std::map<std::string, Collection> collections_; // By path.
};

} // namespace reconcile
