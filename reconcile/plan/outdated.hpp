#pragma once

#include <optional>
#include <string>

#include "reconcile/model/target.hpp"

namespace reconcile {

// `targets-outdated`, if the user's file is of an earlier upgrade, as a node's own copy is.
std::optional<Finding> check_outdated(const TargetSet& given, const std::string& running_rancher);

// `status` against the targets that the cluster names, in place of those that were given.
Command status_without_given(bool is_from_bundle);

} // namespace reconcile
