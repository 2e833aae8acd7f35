#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "reconcile/cli/options.hpp"

namespace reconcile {

// The one definition of a flag, from which parsing and help are both made.
struct Flag {
  using Field = std::variant<bool Options::*, std::string Options::*, io::Strings Options::*>;

  std::string_view name;
  Field field;
  std::string_view value; // What the help calls its value; empty for a switch.
  std::string_view help;
  std::string_view short_name;
};

struct FlagGroup {
  std::string_view title;
  std::vector<Flag> flags;
  bool is_listed = true;
};

namespace flags {

// For a command that accepts them only to hand them on to the next command that it prints.
inline FlagGroup unlisted(FlagGroup group) {
  group.is_listed = false;
  return group;
}

FlagGroup targets();
FlagGroup listing();
FlagGroup dump();
FlagGroup charts();
FlagGroup cache();
FlagGroup cluster();
FlagGroup scope();
FlagGroup everywhere();
FlagGroup contexts();
FlagGroup releases();
FlagGroup helm();
FlagGroup guards();
FlagGroup ranchers_turn();
FlagGroup settling();
FlagGroup failing();
FlagGroup waiting();
FlagGroup queueing();
FlagGroup undoing();
FlagGroup repairing();
FlagGroup downgrading();
FlagGroup showing();
FlagGroup upgrading();
FlagGroup hook();
FlagGroup applying();
FlagGroup consent();
FlagGroup dry_run();
FlagGroup pruning();
FlagGroup exit_code();
FlagGroup output();

} // namespace flags

} // namespace reconcile
