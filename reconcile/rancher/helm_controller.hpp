#pragma once

#include <optional>
#include <vector>

#include "reconcile/kube/api.hpp"
#include "reconcile/rancher/owner.hpp"

namespace reconcile {

// The helm-controller of RKE2 and k3s, which runs Helm in a Job for each HelmChart.

inline Resource jobs_in(const std::string& ns) { return {"batch/v1", "jobs", ns}; }

inline Resource helm_charts_in(const std::string& ns) {
  return {"helm.cattle.io/v1", "helmcharts", ns};
}

// Nothing if none of `helm_charts` is this release's.
std::optional<Owner> helm_controller_owner(const ReleaseId& id,
                                           const std::vector<io::Value>& helm_charts);
// Fills in the Job's state and failure policy.
void read_job(ClusterReader& reader, Owner& owner);

// Keeps the controller from making a new Job, and suspends the one that there is. An annotation
// on each tells a later run that we did. An edit of the HelmChart is deployed after the release.
void hold_helm_chart(Api& api, const Owner& owner, const ReleaseId& id);
// Whether Kubernetes has obeyed, and no pod of the Job can run Helm.
bool is_job_at_rest(ClusterReader& reader, const Owner& owner);
// Whether its Job or its HelmChart is held now.
bool is_held_now(ClusterReader& reader, const Owner& owner);
void release_helm_chart(Api& api, const Owner& owner);

// The release for which a run has held this Job or HelmChart; nothing if it is not held.
std::optional<ReleaseId> held_for(const io::Value& object);
std::vector<ReleaseId> held_releases(ClusterReader& reader);

} // namespace reconcile
