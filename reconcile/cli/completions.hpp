#pragma once

#include <string>
#include <vector>

#include "reconcile/cli/command.hpp"

namespace reconcile {

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);

} // namespace reconcile
