#pragma once

#include <string_view>
#include <vector>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

namespace built_in {
// manifests/data-kinds.yaml, as it was when the program was built.
extern const std::string_view data_kinds;
} // namespace built_in

// The custom kinds that hold data. Only `kind` and `group` are set.
const std::vector<ObjectKey>& custom_data_kinds();

} // namespace reconcile
