#pragma once

#include "reconcile/kube/api.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {

// Empty on a cluster without Rancher.
rancher::Settings read_rancher_settings(Api& api);

} // namespace reconcile
