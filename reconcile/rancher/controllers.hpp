#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/kube/api.hpp"
#include "reconcile/kube/lease.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/owner.hpp"

namespace reconcile {

// The hook that an unfinished revision's Helm has last started.
struct LastHook {
  std::string running; // Its name, while it runs.
  std::optional<io::Time> ended;
  bool has_succeeded = false;
  bool has_failed = false; // And is a hook of an uninstall, which Helm then gives up.
};

// Who manages a release, and the signs that one of them is at work on it.
struct Controllers {
  Owner owner;
  std::vector<RancherOperation> operations; // Those that may concern the release.
  FleetAgent agent;
  LastHook hook;
  Lease lease;             // Read only for an unfinished revision.
  bool is_complete = true; // Whether all of this could be read.
};

// Reads each list once, however many releases are asked about.
class ControllerReader {
 public:
  explicit ControllerReader(ClusterReader& reader) : reader_(reader) {}

  Controllers read(const Release& release);
  // Within the reader's read_once(), this starts most of that.
  void read_ahead(const Release& release);
  // And this what follows where those reads are forbidden: whether the controllers exist at all.
  void read_discovery_ahead();

 private:
  void read_owner(const Release& release, Controllers& found);
  bool read_helm_chart(const ReleaseId& id, Controllers& found);

  ClusterReader& reader_;
  std::optional<std::vector<RancherOperation>> operations_;
  std::optional<std::vector<io::Value>> helm_charts_;
  std::optional<Denial> helm_charts_denial_;
};

inline Resource cluster_repos() { return {"catalog.cattle.io/v1", "clusterrepos"}; }

// Any change to its ClusterRepo makes Rancher check all its charts again.
void wake_rancher(Api& api, const Owner& owner);

} // namespace reconcile
