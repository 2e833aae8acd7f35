#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/io/error.hpp"
#include "chartcache/io/value.hpp"
#include "reconcile/cli/flags.hpp"

namespace reconcile {

class Context;

// How a command ended, in every format. The caller prints the one that was asked for.
struct Result {
  std::string text;       // For standard output.
  std::string complaints; // For standard error, before the error itself.
  io::Value json = io::Value::map();
  std::optional<io::Error> error;
  bool work_to_do = false;
  bool changed = false;
};

struct Command {
  std::string_view name;
  std::string_view operands; // As the help shows them.
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  std::string_view summary;
  std::string_view description;
  std::string_view examples;
  std::vector<FlagGroup> flags;
  Result (*run)(Context&) = nullptr;

  std::vector<Flag> all_flags() const {
    std::vector<Flag> all;
    for (const auto& group : flags) all.insert(all.end(), group.flags.begin(), group.flags.end());
    return all;
  }
};

// Each is defined in the file of its name.
Command status_command();
Command plan_command();
Command apply_command();
Command undo_command();
Command hook_command();
Command doctor_command();
Command explain_command();
Command fetch_command();
Command bundle_command();
Command cache_command();
Command versions_command();
Command compare_command();
Command completion_command();

inline std::vector<Command> all_commands() {
  return {status_command(),    plan_command(),   apply_command(),    undo_command(),
          hook_command(),      doctor_command(), explain_command(),  fetch_command(),
          bundle_command(),    cache_command(),  versions_command(), compare_command(),
          completion_command()};
}

} // namespace reconcile
