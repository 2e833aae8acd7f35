#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reconcile/cli/command.hpp"

namespace reconcile {

// helm-reconcile(1), in roff.
std::string man_page(const std::vector<Command>& commands, std::string_view version);

} // namespace reconcile
