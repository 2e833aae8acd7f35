#pragma once

#include "reconcile/cluster/api.hpp"
#include "reconcile/model/rancher.hpp"

namespace reconcile {

// From the objects of settings.management.cattle.io.
rancher::Settings parse_rancher_settings(const std::vector<io::Value>& objects);

// Empty on a cluster without Rancher.
rancher::Settings read_rancher_settings(Api& api);

} // namespace reconcile
