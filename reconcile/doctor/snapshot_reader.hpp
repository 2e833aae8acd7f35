#pragma once

#include <string>

#include "reconcile/doctor/checks/backends.hpp"
#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// Fills a ClusterSnapshot part by part, so that one part that is forbidden does not stop the
// others.
class SnapshotReader {
 public:
  // Of one namespace or, for an empty one, of all.
  SnapshotReader(ClusterReader& reader, std::string ns, ClusterSnapshot& snapshot)
      : reader_(reader), ns_(std::move(ns)), snapshot_(snapshot) {}

  void read_nodes();
  void read_pods();
  void read_workloads();
  void read_claims();
  void read_volumes();
  // Of the pods, workloads and claims that were read before.
  void read_warnings();

 private:
  ClusterReader& reader_;
  std::string ns_;
  ClusterSnapshot& snapshot_;
};

Backend read_backend(ClusterReader& reader, const io::Value& reference);

// Why a live workload or Job has no ready pods after a wait, as far as we may see.
Findings explain_workload(ClusterReader& reader, const io::Value& workload, const Mask& mask);
// The same in two steps, for several workloads of one namespace. `look_further` adds the nodes and
// the volumes. The snapshot's messages are masked.
ClusterSnapshot read_snapshot_for(ClusterReader& reader, const std::vector<io::Value>& workloads,
                                  const Mask& mask, bool look_further);
// `workload` is one of the snapshot's.
Findings explain_workload(const io::Value& workload, const ClusterSnapshot& snapshot);

} // namespace reconcile
