#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reconcile/cli/subcommand.hpp"

namespace reconcile {

constexpr std::string_view program_summary =
    "get Helm releases unstuck, and upgrade them without data loss";

std::string program_help();
std::string command_help(const Subcommand& command);

std::string usage_of(const Subcommand& command);
// "-f, --file FILE"
std::string spelling_of(const Flag& flag);

// helm-reconcile(1), in roff.
std::string man_page(const std::vector<Subcommand>& commands, std::string_view version);

} // namespace reconcile
