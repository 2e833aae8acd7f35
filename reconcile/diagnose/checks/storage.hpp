#pragma once

#include <optional>

#include "reconcile/diagnose/checks/scene.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// What is wrong with a pod's volumes, through its claims to the volumes behind them.
std::optional<Finding> diagnose_volumes(const io::Value& pod, const Scene& scene);

// Of every claim and volume, whether a pod uses it or not.
Findings check_storage(const Scene& scene);

} // namespace reconcile
