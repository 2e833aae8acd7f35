#pragma once

#include <string>

#include "chartcache/base/value.hpp"

namespace reconcile {

// The user's values as text that Helm 3 and 4 both read back exactly.
std::string values_for_helm(const io::Value& values);

// Whether they also come through `helm get values -o json | helm upgrade -f -`, as a script has to
// do it. Helm reads that JSON as YAML, which some characters and long keys do not survive.
bool survives_get_values(const io::Value& values);

} // namespace reconcile
