#pragma once

#include <string>
#include <vector>

#include "reconcile/cli/subcommand.hpp"

namespace reconcile {

std::string bash_completion(const std::vector<Subcommand>& commands);
std::string zsh_completion(const std::vector<Subcommand>& commands);
std::string fish_completion(const std::vector<Subcommand>& commands);

} // namespace reconcile
