#pragma once

#include <string>

#include "reconcile/helm/history.hpp"
#include "reconcile/kube/dump/load.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// A dump, as `status` and `doctor` read it. Where it lacks Helm's records of a release, Rancher's
// App stands in for them.
class SavedCluster {
 public:
  explicit SavedCluster(const std::string& input);
  SavedCluster(const SavedCluster&) = delete;
  SavedCluster& operator=(const SavedCluster&) = delete;

  Dump& dump() { return loaded_.dump; }
  History& history() { return history_; }
  std::string description() const;
  // What the dump cannot show, beyond what each check says.
  Findings limits() const;

  // Leaves out each target of which the dump has no record, and says so: it may well be installed.
  TargetSet without_unrecorded(TargetSet targets);

 private:
  void add_records_from_apps();

  std::string input_;
  LoadedDump loaded_;
  History history_;
  bool has_records_from_apps_ = false;
};

} // namespace reconcile
