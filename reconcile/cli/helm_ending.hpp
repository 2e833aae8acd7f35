#pragma once

#include "reconcile/apply/execute.hpp"
#include "reconcile/cli/subcommand.hpp"

namespace reconcile {

// How the user's own line ends once Helm has run: with Helm's verdict and our warnings, or else
// with one cause and one next command.
Result ending_of(const RunResult& outcome, const ReleaseId& id, const CommandWriter& write);

} // namespace reconcile
