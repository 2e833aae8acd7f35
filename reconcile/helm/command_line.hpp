#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reconcile/model/helm_line.hpp"

// Reads a command line as Helm does. Helm's own help says which flags take a value.
namespace reconcile {

struct KnownFlag {
  std::string name;
  std::string short_name;
  bool takes_value = false;
};

std::vector<KnownFlag> flags_in_help(std::string_view help);

struct CommandLine {
  io::Strings operands;
  std::vector<HelmFlag> flags;
  io::Strings unknown; // These are among the flags, as switches. Helm's help hides old switches.
};

// Throws Fault::usage if a flag lacks its value.
CommandLine parse_command_line(const io::Strings& words, const std::vector<KnownFlag>& known);

} // namespace reconcile
