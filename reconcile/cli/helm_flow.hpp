#pragma once

#include "reconcile/apply/execute.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/plan/change.hpp"
#include <functional>
#include <optional>

namespace reconcile {

// What the commands that take the user's own Helm line have in common.

// Nothing where the history lacks what the line names. Helm then answers for itself.
using ChangeOfLine =
    std::function<std::optional<Change>(const Release&, const HelmLine&, const Services&)>;

// Queues, rehearses and guards the line, and runs it. With --dry-run it prints the plan.
Result run_helm_line(Context& context, const std::string& release, const HelmLine& line,
                     const ChangeOfLine& change_of);

// For `install` and `upgrade`.
Change deploying_chart(const Release& release, bool installs);

std::vector<FlagGroup> flags_of_helm_line();

// How the user's own line ends once Helm has run: with Helm's verdict and our warnings, or else
// with one cause and one next command.
Result ending_of(const RunResult& outcome, const ReleaseId& id, const CommandPrinter& write);

} // namespace reconcile
