#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reconcile/cli/subcommand.hpp"

namespace reconcile {

// helm-reconcile(1), in roff.
std::string man_page(const std::vector<Subcommand>& commands, std::string_view version);

} // namespace reconcile
