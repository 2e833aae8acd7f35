#pragma once

#include "chartcache/base/value.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// Whether the API server would list the object for this selection.
bool is_selected(const io::Value& object, const Selection& selection);

} // namespace reconcile
