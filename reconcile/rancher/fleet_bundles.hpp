#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/rancher/owner.hpp"

namespace reconcile {

// From a release to Fleet's objects, and back.

inline Resource bundles_in(const std::string& ns) {
  return {"fleet.cattle.io/v1alpha1", "bundles", ns};
}

// The release's BundleDeployment. Nothing where a Rancher outside has it.
std::optional<io::Value> find_bundle_deployment(ClusterReader& reader, const Release& release);
// Whether a rollback to `goal` brings Fleet's annotations back, with no BundleDeployment for them.
bool agent_would_uninstall(ClusterReader& reader, const Release& release, const Revision& goal);

// Empty where it has no error, and its objects are ready and not modified.
std::string problem_of(const io::Value& deployment);
constexpr const char* objects_not_ready = "its objects are not ready";
bool is_field_conflict(std::string_view problem);

// The ManagedChart that made the Bundle; empty for none.
std::string managed_chart_of(const io::Value& bundle);

// The agent that runs Helm for one release.
struct FleetAgent {
  // When each of its pods began to run. It is Time::min() for one that is going away, and
  // Time::max() for one that does not run.
  std::vector<io::Time> starts;
  // It has this release to deploy, and is of a version that first rolls a pending one back.
  bool will_recover = false;
  std::optional<io::Time> last_error; // Of this release.
};

std::pair<Owner, FleetAgent> read_fleet(ClusterReader& reader, const Release& release);

// Raises the Bundle's forceSyncGeneration, and returns the new one.
std::int64_t force_sync(Api& api, const Owner& owner);

enum class SyncState { waiting, ready, modified, failed };

// Fleet does not try again after `failed`.
SyncState sync_state_of(const io::Value& deployment, std::int64_t generation);

} // namespace reconcile
