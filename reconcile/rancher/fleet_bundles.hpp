#pragma once

#include <optional>
#include <string>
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
// Empty where it has no error, and its objects are not modified.
std::string problem_of(const io::Value& deployment);

Owner read_fleet_owner(ClusterReader& reader, const Release& release);

// When each of the pods of the release's agent began to run. It is Time::min() for one that is
// going away, and Time::max() for one that does not run.
std::vector<io::Time> read_agent_starts(ClusterReader& reader, const Revision& revision);

// Raises the Bundle's forceSyncGeneration, and returns the new one.
std::int64_t force_sync(Api& api, const Owner& owner);

enum class SyncState { waiting, ready, modified, failed };

// Fleet does not try again after `failed`.
SyncState sync_state_of(const io::Value& deployment, std::int64_t generation);

} // namespace reconcile
