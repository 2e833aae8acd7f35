#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/error.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/cli/flags.hpp"

namespace reconcile {

class Context;

// How a command ended, in every format. The caller prints the one that was asked for.
struct Result {
  std::string text;        // For standard output.
  std::string diagnostics; // For standard error, before the error itself.
  io::Value json = io::Value::map();
  std::optional<io::Error> error;
  bool work_to_do = false;
  bool changed = false;
  std::string busy_with; // What a run that is busy waits for, if that is known.
};

struct Subcommand {
  std::string_view name;
  std::string_view operands; // As the help shows them.
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  std::string_view summary;
  std::string_view description;
  std::string_view examples;
  std::vector<FlagGroup> flags;
  Result (*run)(Context&) = nullptr;
  // In place of parse_arguments(). Some of Helm's flags become variables.
  Options (*parse)(const Subcommand&, const io::Strings& arguments, const std::string& program,
                   io::Environment&) = nullptr;

  std::vector<Flag> all_flags() const {
    std::vector<Flag> all;
    for (const auto& group : flags) all.insert(all.end(), group.flags.begin(), group.flags.end());
    return all;
  }

  // Those that help and completion offer.
  std::vector<Flag> listed_flags() const {
    std::vector<Flag> listed;
    for (const auto& group : flags) {
      if (group.is_listed) listed.insert(listed.end(), group.flags.begin(), group.flags.end());
    }
    return listed;
  }
};

// Each is defined in the file of its name.
Subcommand list_command();
Subcommand status_command();
Subcommand plan_command();
Subcommand apply_command();
Subcommand repair_command();
Subcommand unlock_command();
Subcommand upgrade_command();
Subcommand install_command();
Subcommand rollback_command();
Subcommand uninstall_command();
Subcommand undo_command();
Subcommand hook_command();
Subcommand doctor_command();
Subcommand explain_command();
Subcommand fetch_command();
Subcommand bundle_command();
Subcommand cache_command();
Subcommand versions_command();
Subcommand compare_command();
Subcommand completion_command();

struct CommandGroup {
  std::string_view title;
  std::vector<Subcommand> commands;
};

inline std::vector<CommandGroup> command_groups() {
  return {
      {"Everyday commands",
       {list_command(), status_command(), apply_command(), repair_command(), doctor_command()}},
      {"For pipelines",
       {upgrade_command(), install_command(), rollback_command(), uninstall_command(),
        unlock_command()}},
      {"More commands",
       {plan_command(), undo_command(), explain_command(), hook_command(), completion_command()}},
      {"Chart utilities",
       {fetch_command(), bundle_command(), cache_command(), versions_command(),
        compare_command()}}};
}

inline std::vector<Subcommand> all_commands() {
  std::vector<Subcommand> all;
  for (const auto& group : command_groups())
    all.insert(all.end(), group.commands.begin(), group.commands.end());
  return all;
}

} // namespace reconcile
