#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "reconcile/cli/options.hpp"

// Commands for the user to paste, which must act on what this run acted on.
namespace reconcile {

// A command line that goes on with the same targets, charts, cluster and allowances. Never --yes,
// and a URL loses its credentials.
std::string next_command(const std::string& command, const Options& options,
                         const io::Environment& environment);

// The fix, with its kubectl and helm commands told which cluster this run was told.
std::string aimed_at_cluster(const std::string& fix, const Options& options,
                             const io::Environment& environment);

} // namespace reconcile
