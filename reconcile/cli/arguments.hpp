#pragma once

#include <vector>

#include "reconcile/cli/options.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/plan/policy.hpp"
#include <string>

namespace reconcile {

// These throw Fault::usage, with a suggestion where a word is only misspelt. `program` is how we
// were started.
const Subcommand& find_command(const std::vector<Subcommand>& commands, const std::string& name,
                               const std::string& program);
Options parse_arguments(const Subcommand& command, const io::Strings& arguments,
                        const std::string& program);

// Whether the arguments ask for JSON, for when they cannot be parsed.
bool asks_for_json(const io::Strings& arguments);

// Throws Fault::usage for a value that makes no sense.
Policy policy_of(const Options& options);

// A flag's duration, or `otherwise` where the flag was not given.
io::Duration duration_flag(const std::string& name, const std::string& text,
                           io::Duration otherwise);

} // namespace reconcile
