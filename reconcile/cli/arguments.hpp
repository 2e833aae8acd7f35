#pragma once

#include <vector>

#include "reconcile/cli/command.hpp"

namespace reconcile {

// These throw Fault::usage, with a suggestion where a word is only misspelt.
const Command& find_command(const std::vector<Command>& commands, const std::string& name);
Options parse_arguments(const Command& command, const io::Strings& arguments);

// Whether the arguments ask for JSON, for when they cannot be parsed.
bool asks_for_json(const io::Strings& arguments);

} // namespace reconcile
