#include <string>
#include <vector>

#include <fmt/core.h>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"

namespace reconcile {
namespace {

using io::shell_quote;

// Operands and values are completed by what the help calls them.
std::string choices_of(std::string_view placeholder) {
  if (placeholder == "FORMAT") return "text json script markdown prometheus";
  return io::contains(placeholder, "|") ? io::replace_all(placeholder, "|", " ") : "";
}

bool names_a_path(std::string_view placeholder) {
  return io::contains(placeholder, "FILE") || placeholder == "DIR" || placeholder == "PATH" ||
         placeholder == "SOURCE";
}

io::Strings names_of(const Flag& flag) {
  io::Strings names{std::string(flag.name)};
  if (!flag.short_name.empty()) names.emplace_back(flag.short_name);
  return names;
}

// Only the first clause, since a menu has one line for each.
std::string brief(std::string_view help) {
  return std::string(
      io::trim(help.substr(0, std::min(help.find_first_of(";(["), help.find(", as ")))));
}

std::string bash_case(const Subcommand& command) {
  io::Strings names;
  std::string values;
  for (const auto& flag : command.listed_flags()) {
    names.emplace_back(flag.name);
    if (flag.value.empty()) continue;
    values += fmt::format("    {}) words={} ;;\n", io::join(names_of(flag), "|"),
                          shell_quote(choices_of(flag.value)));
  }
  return fmt::format("  {})\n    [[ $word == -* ]] && words={} || words={}\n    case $previous "
                     "in\n{}    esac ;;\n",
                     command.name, shell_quote(io::join(names, " ")),
                     shell_quote(choices_of(command.operands)), values);
}

std::string zsh_action(std::string_view placeholder) {
  const std::string choices = choices_of(placeholder);
  if (!choices.empty()) return "(" + choices + ")";
  return names_a_path(placeholder) ? "_files" : " ";
}

std::string zsh_case(const Subcommand& command) {
  std::string text = fmt::format("{}) _arguments", command.name);
  for (const auto& flag : command.listed_flags()) {
    const bool repeatable = std::holds_alternative<io::Strings Options::*>(flag.field);
    const std::string value =
        flag.value.empty() ? "" : fmt::format(":{}:{}", flag.value, zsh_action(flag.value));
    for (const auto& name : names_of(flag)) {
      text += " \\\n  " + shell_quote(fmt::format("{}{}[{}]{}", repeatable ? "*" : "", name,
                                                  brief(flag.help), value));
    }
  }
  if (!command.operands.empty())
    text += " \\\n  " + shell_quote("*:operand:" + zsh_action(command.operands));
  return text + " ;;\n";
}

std::string fish_value(std::string_view placeholder) {
  if (names_a_path(placeholder)) return " -F";
  const std::string choices = choices_of(placeholder);
  return choices.empty() ? "" : " -a " + shell_quote(choices);
}

std::string bash_completion(const std::vector<Subcommand>& commands) {
  io::Strings names;
  std::string cases;
  for (const auto& command : commands) {
    names.emplace_back(command.name);
    cases += bash_case(command);
  }
  return fmt::format(R"sh(_helm_reconcile() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  case ${{COMP_WORDS[1]}} in
{}  esac
  [[ $COMP_CWORD == 1 ]] && words={}
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _helm_reconcile helm-reconcile
)sh",
                     cases, shell_quote(io::join(names, " ")));
}

std::string zsh_completion(const std::vector<Subcommand>& commands) {
  std::string described;
  std::string cases;
  for (const auto& command : commands) {
    described += "\n    " + shell_quote(fmt::format("{}:{}", command.name, command.summary));
    cases += zsh_case(command);
  }
  return fmt::format(R"sh(#compdef helm-reconcile
if (( CURRENT == 2 )); then
  local -a subcommands=({})
  _describe command subcommands
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{}esac
)sh",
                     described, cases);
}

std::string fish_completion(const std::vector<Subcommand>& commands) {
  const std::string complete = "complete -c helm-reconcile";
  std::string text = complete + " -f\n";
  for (const auto& command : commands) {
    text += fmt::format("{} -n __fish_use_subcommand -a {} -d {}\n", complete, command.name,
                        shell_quote(command.summary));
    const std::string within =
        fmt::format("{} -n '__fish_seen_subcommand_from {}'", complete, command.name);
    if (const std::string operands = fish_value(command.operands); !operands.empty())
      text += within + operands + "\n";
    for (const auto& flag : command.listed_flags()) {
      text += fmt::format("{} -l {}", within, flag.name.substr(2));
      if (!flag.short_name.empty()) text += fmt::format(" -s {}", flag.short_name.substr(1));
      if (!flag.value.empty())
        text += (names_a_path(flag.value) ? " -r" : " -x") + fish_value(flag.value);
      text += fmt::format(" -d {}\n", shell_quote(brief(flag.help)));
    }
  }
  return text;
}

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
