#pragma once

#include <set>
#include <string>

#include "reconcile/kube/objects.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// Puts each object of the revision into an API version that the cluster serves, in memory. Returns
// the changes, as "PodDisruptionBudget in policy/v1beta1 is now in policy/v1". The kinds of
// `coming_crds` count as served. Throws Fault::connection while discovery is incomplete for one of
// its groups.
std::set<std::string> use_served_apis(Revision& revision, LiveObjects& objects,
                                      const Objects& coming_crds = {});

// The same for each of its revisions.
ServedApis use_served_apis(Release& release, LiveObjects& objects, const Objects& coming_crds = {});

// `api-removed`
Finding removed_apis_finding(const ReleaseId& id, const std::string& evidence);
// The same as a warning, before anyone tries an upgrade. A note if discovery cannot tell.
std::optional<Finding> check_removed_apis(const ReleaseId& id, Revision deployed,
                                          LiveObjects& objects);

} // namespace reconcile
