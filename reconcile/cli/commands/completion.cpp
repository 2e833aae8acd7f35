#include <fmt/core.h>

#include "reconcile/cli/completions.hpp"
#include "reconcile/cli/context.hpp"

namespace reconcile {
namespace {

Result run_completion(Context& context) {
  const std::string& shell = context.options().operands.front();
  const auto commands = all_commands();
  std::string script;
  if (shell == "bash") {
    script = bash_completion(commands);
  } else if (shell == "zsh") {
    script = zsh_completion(commands);
  } else if (shell == "fish") {
    script = fish_completion(commands);
  } else {
    throw io::Error(io::Fault::usage, fmt::format("completion {}: no such shell", shell),
                    "Choose bash, zsh or fish.");
  }
  return {.text = script, .json = io::Value::map({{"shell", shell}, {"script", script}})};
}

} // namespace

Subcommand completion_command() {
  return {.name = "completion",
          .operands = "bash|zsh|fish",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "Print the completion script for a shell",
          .description = "The package and `cmake --install` also install these scripts.",
          .examples = "source <(helm-reconcile completion bash)",
          .flags = {flags::output()},
          .run = run_completion};
}

} // namespace reconcile
