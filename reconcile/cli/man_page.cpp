#include <set>

#include <fmt/core.h>

#include "reconcile/cli/exit_code.hpp"
#include "reconcile/cli/help.hpp"
#include "reconcile/model/finding_id.hpp"

namespace reconcile {
namespace {

// \& keeps a leading dot or quote from being read as a request.
std::string roff(std::string_view text) {
  return "\\&" + io::replace_all(io::replace_all(text, "\\", "\\e"), "-", "\\-") + "\n";
}

std::string entry(const std::string& term, std::string_view meaning) {
  return ".TP\n.B " + roff(term) + roff(meaning);
}

std::string command_section(const Subcommand& command) {
  std::string text = ".SS " + roff(usage_of(command)) + roff(std::string(command.summary) + ".");
  for (const auto& line : io::split(command.description, '\n'))
    text += line.empty() ? ".PP\n" : roff(line) + ".br\n";
  text += ".IP\n.nf\n";
  for (const auto& example : io::split(command.examples, '\n')) text += roff(example);
  io::Strings names;
  for (const auto& flag : command.listed_flags()) names.emplace_back(flag.name);
  return text + ".fi\n.PP\n" + roff("Flags: " + io::join(names, ", "));
}

} // namespace

std::string man_page(const std::vector<Subcommand>& commands, std::string_view version) {
  std::string text = fmt::format(
      ".TH HELM\\-RECONCILE 1 \"\" \"{}\"\n.nh\n.ad l\n.SH NAME\nhelm\\-reconcile \\- {}\n"
      ".SH SYNOPSIS\n.B helm\\-reconcile\n.I COMMAND\n[flags]\n.SH COMMANDS\n",
      version, program_summary);
  std::string flags;
  std::set<std::string_view> described;
  for (const auto& command : commands) {
    text += command_section(command);
    for (const auto& flag : command.listed_flags()) {
      if (described.insert(flag.name).second) flags += entry(spelling_of(flag), flag.help);
    }
  }
  text += ".SH FLAGS\n" + flags + ".SH EXIT STATUS\n";
  for (const auto& [code, meaning] : exit_code_meanings)
    text += entry(std::to_string(static_cast<int>(code)), meaning);
  text +=
      ".SH FINDINGS\nEach finding has one of these ids. The manual says what they mean.\n.PP\n" +
      roff(io::join(io::Strings(FindingId::all.begin(), FindingId::all.end()), ", "));
  return text + ".SH SEE ALSO\n.BR helm (1),\n" +
         roff("and the manual in the package's docs folder.");
}

} // namespace reconcile
