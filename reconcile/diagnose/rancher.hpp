#pragma once

#include <string>

#include "reconcile/cluster/api.hpp"

namespace reconcile {

// One of Rancher's settings: its value, else its default. Empty if there is none.
std::string rancher_setting(Api& api, const std::string& name);

// Why Rancher has not rolled out, at `version` unless that is empty. Empty if it has, and if the
// cluster has no Rancher.
std::string why_rancher_is_unready(Api& api, const std::string& version);

} // namespace reconcile
