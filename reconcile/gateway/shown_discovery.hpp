#pragma once

#include <string>
#include <vector>

#include "chartcache/base/value.hpp"

namespace reconcile {

// The answer of API discovery at `path`, as it will be once these CRDs exist. `answer` is the
// server's own, in the form that lists one group version at a time; null if it has none.
io::Value with_crds(const std::string& path, io::Value answer, const std::vector<io::Value>& crds);

} // namespace reconcile
