#pragma once

#include <optional>

#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/rancher/controllers.hpp"

namespace reconcile {

// Whether a newest revision with this status leaves the release stuck, or may.
bool is_unfinished(Status status);

// Of a release that is no target, if it is pending or has failed.
std::optional<Finding> diagnose_release(const Release& release, const Controllers& controllers,
                                        const Policy& policy);

// If the deployed version is a prerelease that SemVer takes for the final one.
std::optional<Finding> check_hidden_prerelease(const ReleaseId& id, const Revision& deployed);

} // namespace reconcile
