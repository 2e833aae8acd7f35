#pragma once

#include <string_view>
#include <vector>

#include "reconcile/model/release.hpp"

namespace reconcile {

// The releases in saved `helm list` output: a table, JSON or YAML. Each has its newest revision
// alone, with no values and no manifest.
std::vector<Release> parse_listing(std::string_view text);

} // namespace reconcile
