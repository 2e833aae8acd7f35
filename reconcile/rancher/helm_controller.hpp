#pragma once

#include <optional>
#include <vector>

#include "reconcile/kube/api.hpp"
#include "reconcile/rancher/owner.hpp"

namespace reconcile {

// The helm-controller of RKE2 and k3s, which runs Helm in a Job for each HelmChart.

inline Resource jobs_in(const std::string& ns) { return {"batch/v1", "jobs", ns}; }

// Nothing if none of `helm_charts` is this release's.
std::optional<Owner> helm_controller_owner(const ReleaseId& id,
                                           const std::vector<io::Value>& helm_charts);
// Fills in the Job's state and failure policy.
void read_job(ClusterReader& reader, Owner& owner);

// Suspends the Job, with an annotation by which a later run knows that we did.
void hold_job(Api& api, const Owner& owner, const ReleaseId& id);
// Whether Kubernetes has obeyed, and no pod of the Job can run Helm.
bool is_job_at_rest(ClusterReader& reader, const Owner& owner);
void resume_job(Api& api, const Owner& owner);

// The release for which a run has held this Job; nothing if it is not held.
std::optional<ReleaseId> held_for(const io::Value& job);
std::vector<ReleaseId> releases_with_held_jobs(ClusterReader& reader);

} // namespace reconcile
