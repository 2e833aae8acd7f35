#include "reconcile/cli/help.hpp"

#include <fmt/core.h>

#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

std::string entry(const std::string& term, std::string_view meaning, std::size_t column) {
  const std::string indent(column, ' ');
  const std::string opening = fmt::format("  {:<{}}", term, column - 2);
  if (term.size() + 4 > column) return "  " + term + "\n" + paragraph(indent, meaning, indent);
  return paragraph(opening, meaning, indent);
}

} // namespace

std::string program_help() {
  std::string text =
      fmt::format("helm-reconcile: {}\n\nUsage: helm-reconcile COMMAND [flags]\n", program_summary);
  for (const auto& [title, commands] : command_groups()) {
    text += fmt::format("\n{}:\n", title);
    for (const auto& command : commands)
      text += entry(std::string(command.name), command.summary, 14);
  }
  return text + "\nStart with `list`, or with `status` on Harvester. They change nothing.\n"
                "`helm-reconcile COMMAND --help` shows a command's flags and examples.\n";
}

std::string command_help(const Subcommand& command) {
  std::string text = fmt::format("{}\nUsage: {}\n\n{}\nExamples:\n",
                                 paragraph("", std::string(command.summary) + ".", ""),
                                 usage_of(command), paragraph("", command.description, ""));
  for (const auto& example : io::split(command.examples, '\n')) text += "  " + example + "\n";
  std::string_view title;
  for (const auto& group : command.flags) {
    if (!group.is_listed) continue;
    if (std::exchange(title, group.title) != group.title)
      text += fmt::format("\n{}:\n", group.title);
    for (const auto& flag : group.flags) text += entry(spelling_of(flag), flag.help, 26);
  }
  return text;
}

std::string usage_of(const Subcommand& command) {
  return fmt::format("helm-reconcile {}{}{} [flags]", command.name,
                     command.operands.empty() ? "" : " ", command.operands);
}

std::string spelling_of(const Flag& flag) {
  return fmt::format("{}{}{}{}{}", flag.short_name, flag.short_name.empty() ? "" : ", ", flag.name,
                     flag.value.empty() ? "" : " ", flag.value);
}

} // namespace reconcile
