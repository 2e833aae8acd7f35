#pragma once

#include "reconcile/cluster/api.hpp"
#include "reconcile/model/rancher.hpp"

namespace reconcile {

// Empty on a cluster without Rancher.
rancher::Settings read_rancher_settings(Api& api);

} // namespace reconcile
