#pragma once

#include <string_view>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

constexpr std::string_view helm_variable_prefix = "HELM_KUBE";

// Lays the HELM_KUBE* variables over a kubeconfig's cluster and user, as Helm would, and returns
// the names of those that changed something. One that is not understood is refused.
io::Strings apply_helm_variables(const io::Environment& environment, io::Value& cluster,
                                 io::Value& user);

} // namespace reconcile
