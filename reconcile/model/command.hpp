#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {

// A command for the user to paste. Only the command line knows how to write it, so that it starts
// as this program was started and acts on the same cluster.
struct Command {
  static constexpr const char* own_name = "helm-reconcile";

  io::Strings words; // The first is the program.
  bool repeats_flags =
      false; // Of our own: it goes on with this run's targets, charts and allowances.
  std::vector<Command> piped_into;
  std::string output_file;
  bool runs_elsewhere = false; // Of our own: on another machine, so with none of this run's flags.

  friend bool operator==(const Command&, const Command&) = default;
};

Command kubectl_command(io::Strings arguments);
Command helm_command(io::Strings arguments);
Command own_command(io::Strings arguments);
// Our own, with this run's flags.
Command next_command(io::Strings arguments);

using CommandPrinter = std::function<std::string(const Command&)>;

// Advice and commands, a line each.
class Fix {
 public:
  using Line = std::variant<std::string, Command>;

  Fix() = default;
  Fix(const char* advice) : Fix(std::string(advice)) {}
  Fix(const std::string& advice) : Fix({Line(advice)}) {}
  Fix(std::initializer_list<Line> lines);

  bool empty() const { return lines_.empty(); }
  bool has_command() const;
  // Passes all its advice, and each word of its commands, through `change`.
  void rewrite(const std::function<std::string(std::string_view)>& change);
  // The first of its commands that runs this program; null if there is none.
  const Command* first_own_command() const;
  // Each command is indented.
  std::string text(const CommandPrinter& write) const;

  friend Fix operator+(Fix a, const Fix& b);
  friend bool operator==(const Fix&, const Fix&) = default;

 private:
  std::vector<Line> lines_;
};

} // namespace reconcile
