#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"

// What --all-contexts means to each command that has it.
namespace reconcile {

void refuse_flags_for_one_cluster(const Options& options);

// Calls `read` for all of `names` side by side, and returns how each has failed, if it has.
std::vector<std::optional<io::Error>>
read_contexts(const Context& context, const io::Strings& names,
              const std::function<void(std::size_t, Cluster&)>& read);

// Tells each failure, and ends the result with an error if there is one.
void add_failures(const io::Strings& names, const std::vector<std::optional<io::Error>>& errors,
                  Result& result);

} // namespace reconcile
