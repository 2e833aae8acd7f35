#pragma once

#include <string>

#include "reconcile/model/target.hpp"

namespace reconcile {

// A targets file that parse_targets() reads back as `set`.
std::string write_targets(const TargetSet& set);

} // namespace reconcile
