#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// One run of Helm by Rancher, in a helm-operation-* pod. A pod may run several in turn.
struct RancherOperation {
  std::string pod;
  ReleaseId release;   // A part is empty where no Operation names it.
  std::string version; // Of the chart.
  io::Time began;      // Of the `helm` container; before that, of the pod.
  // Of the `helm` container. After a failure, the pod itself stays Running for an hour.
  std::optional<io::Time> ended;
  bool has_failed = false;

  // One that names no release yet may be about any.
  bool may_concern(const ReleaseId& id) const {
    return release.name.empty() ||
           (release.name == id.name && (release.ns.empty() || release.ns == id.ns));
  }
};

// Within the reader's read_once(), this starts the reads of the functions below.
void read_operations_ahead(ClusterReader& reader);

// The oldest first. Throws if that is forbidden on a cluster that has Rancher.
std::vector<RancherOperation> read_all_rancher_operations(ClusterReader& reader);

// Those of them that we may see.
std::vector<RancherOperation> read_rancher_operations(ClusterReader& reader);

// Of the Operation that made the newest revision, also where its pod is gone.
std::optional<io::Duration> read_operation_timeout(ClusterReader& reader, const Release& release);

// The pods in which Rancher may be running Helm on this release right now.
io::Strings running_on(const ReleaseId& id, const std::vector<RancherOperation>& operations);

} // namespace reconcile
