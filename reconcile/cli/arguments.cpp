#include "reconcile/cli/arguments.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

void define(CLI::App& parser, const Flag& flag, Options& options) {
  const std::string names = flag.short_name.empty()
                                ? std::string(flag.name)
                                : fmt::format("{},{}", flag.short_name, flag.name);
  // An empty value is most often a shell variable that was not set, and must not mean the default.
  const auto filled = [](const std::string& value) -> std::string {
    return value.empty() ? "the value is empty" : "";
  };
  if (const auto* on = std::get_if<bool Options::*>(&flag.field)) {
    parser.add_flag(names, options.**on);
  } else if (const auto* one = std::get_if<std::string Options::*>(&flag.field)) {
    parser.add_option(names, options.**one)->check(filled);
  } else {
    parser.add_option(names, options.*std::get<io::Strings Options::*>(flag.field))
        ->allow_extra_args(false)
        ->check(filled);
  }
}

// As in --dry-run=$MODE, where the variable is not set.
void refuse_empty_switches(const Subcommand& command, const io::Strings& arguments) {
  for (const auto& flag : command.all_flags()) {
    if (flag.value.empty() && std::ranges::count(arguments, std::string(flag.name) + "=") > 0)
      throw Error(Fault::usage, fmt::format("{}: the value is empty", flag.name),
                  "Give a value after the equals sign, or leave the sign out.");
  }
}

Error unknown_flag(const Subcommand& command, const std::string& word,
                   const std::string& see_help) {
  const std::string name = word.substr(0, word.find('=')); // The value might be a password.
  const std::string message = fmt::format("{} has no flag {}", command.name, name);
  io::Strings known;
  for (const auto& flag : command.all_flags()) known.emplace_back(flag.name);
  auto likely = io::closest_word(name, known);
  for (const auto& each : known) {
    if (!likely && name.size() > 4 && each.starts_with(name)) likely = each;
  }
  return {Fault::usage, message, likely ? fmt::format("Did you mean {}?", *likely) : see_help};
}

} // namespace

const Subcommand& find_command(const std::vector<Subcommand>& commands, const std::string& name,
                               const std::string& program) {
  io::Strings names;
  for (const auto& command : commands) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  if (name.starts_with('-')) {
    throw Error(Fault::usage, "flags follow the command", "See `" + program + " --help`.");
  }
  const auto likely = io::closest_word(name, names);
  throw Error(Fault::usage, fmt::format("there is no command \"{}\"", name),
              likely ? fmt::format("Did you mean `{} {}`?", program, *likely)
                     : "See `" + program + " --help`.");
}

Options parse_arguments(const Subcommand& command, const io::Strings& arguments,
                        const std::string& program) {
  const std::string see_help = fmt::format("See `{} {} --help`.", program, command.name);
  Options options{.command = std::string(command.name),
                  .takes_namespace =
                      std::ranges::count(command.all_flags(), "--namespace", &Flag::name) > 0};
  refuse_empty_switches(command, arguments);
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const auto& flag : command.all_flags()) define(parser, flag, options);
  try {
    parser.parse(io::Strings(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Error& error) {
    throw Error(Fault::usage, error.what(), see_help);
  }

  bool flags_ended = false;
  for (const auto& word : parser.remaining()) {
    if (flags_ended || !word.starts_with('-') || word == "-") {
      options.operands.push_back(word);
    } else if (word == "--") {
      flags_ended = true;
    } else {
      throw unknown_flag(command, word, see_help);
    }
  }
  const std::size_t count = options.operands.size();
  if (!options.help && (count < command.least_operands || count > command.most_operands)) {
    throw Error(
        Fault::usage,
        command.operands.empty()
            ? fmt::format("{} takes only flags, not \"{}\"", command.name, options.operands.front())
            : fmt::format("the form is: {} {} {}", program, command.name, command.operands),
        see_help);
  }
  return options;
}

bool asks_for_json(const io::Strings& arguments) {
  const std::string line = " " + io::join(arguments, " ") + " ";
  return std::ranges::any_of(
      std::array{" -o json ", " -ojson ", " -o=json ", " --output json ", " --output=json "},
      [&](const char* form) { return io::contains(line, form); });
}

} // namespace reconcile
