#pragma once

#include <optional>

#include "reconcile/kube/objects.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/rancher/controllers.hpp"

namespace reconcile {

// Of a release that is no target.
Finding diagnose_stuck_release(const Release& release, const Controllers& controllers,
                               const Policy& policy);
// For a release whose Controllers are not complete.
Finding unknown_controller(Severity severity);
// Of one that is uninstalled.
Finding describe_kept_history(const Release& release);

std::optional<Finding> check_left_hooks(const Release& release, LiveObjects& objects);

// If the deployed version is a prerelease that SemVer treats as the final one.
std::optional<Finding> check_hidden_prerelease(const ReleaseId& id, const Revision& deployed);

} // namespace reconcile
