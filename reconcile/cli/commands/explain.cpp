#include <cstdint>

#include <fmt/core.h>

#include "chartcache/base/files.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"
#include "reconcile/explain/input.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/layout.hpp"
#include "reconcile/report/text.hpp"

#include <utility>
#include <vector>

namespace reconcile {
namespace {

std::string no_known_cause(const CommandPrinter& write) {
  const Fix advice{"No known cause shows in this text. A timeout alone does not show the cause. "
                   "Look at the cluster:",
                   own_command({"doctor"})};
  return paragraph("", advice.text(write), "");
}

constexpr const char* no_text =
    "There was no text to read. kubectl and Helm write their errors to standard\n"
    "error: put 2>&1 before the pipe.\n";

// Feeds an Explainer with all the files of the operands, and notes what could not be read.
class Reading {
 public:
  void read(const std::string& input) {
    const auto read_file = [&](const std::string& path, const io::ChunkReader& content) {
      names_files = names_files || !path.empty();
      feed(io::name_of_file(input, path), content, !path.empty());
    };
    const auto keep = [&](const io::Error& error) { errors.push_back(error); };
    try {
      io::visit_files(input, {.read = read_file, .on_damage = keep});
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      keep(error);
    }
  }

  Explainer explainer{parse_signatures(built_in::signatures)};
  std::vector<io::Error> errors;
  io::Strings binaries;
  bool has_text = false;
  bool names_files = false;

 private:
  void feed(const std::string& file, const io::ChunkReader& content, bool is_inner) {
    std::string_view first = content();
    if (is_inner && is_binary(first)) return binaries.push_back(file);
    has_text = has_text || !first.empty();
    try {
      read_log([&] { return first.empty() ? content() : std::exchange(first, {}); },
               [&](std::string_view text) { explainer.feed(text); });
    } catch (const io::Error&) {
      explainer.end_log(file); // Still report what could be read.
      throw;
    }
    explainer.end_log(file);
  }
};

std::string files_text(const std::string& label, io::Strings files) {
  constexpr std::size_t most_named = 3;
  if (files.size() > most_named) {
    const std::size_t more = files.size() - most_named;
    files.resize(most_named);
    files.push_back(fmt::format("and {} more", more));
  }
  std::string text;
  for (const auto& file : files)
    text +=
        (text.empty() ? label : std::string(label.size(), ' ')) + io::printable_line(file) + '\n';
  return text;
}

std::string explanations_text(const std::vector<Explanation>& explanations, bool names_files,
                              const CommandPrinter& write) {
  io::Strings parts;
  for (const auto& [finding, files] : explanations)
    parts.push_back(findings_text({finding}, write) +
                    (names_files ? files_text("  File: ", files) : ""));
  return blocks(parts);
}

io::Value explanations_json(const std::vector<Explanation>& explanations,
                            const CommandPrinter& write) {
  io::Value list = io::Value::list();
  for (const auto& [finding, files] : explanations) {
    io::Value names = io::Value::list();
    for (const auto& file : files) names.append(io::printable_line(file));
    io::Value item = findings_json({finding}, write).items().front();
    item.append("files", names);
    list.append(item);
  }
  return list;
}

Result run_explain(Context& context) {
  io::Strings inputs = context.options().operands;
  if (inputs.empty()) inputs.emplace_back("-");
  Reading reading;
  for (const auto& input : inputs) {
    if (input == "-" && Console::can_ask())
      context.console().say("Paste the text, then press Ctrl-D.");
    reading.read(input);
  }
  const auto explanations = reading.explainer.explanations();
  const CommandPrinter write = context.command_printer();
  Result result;
  result.text = explanations_text(explanations, reading.names_files || inputs.size() > 1, write);
  result.json.append("findings", explanations_json(explanations, write));
  result.work_to_do = !explanations.empty();
  result.diagnostics = files_text("Skipped, because it is not text: ", reading.binaries);
  for (const auto& error : reading.errors) {
    if (result.error) result.diagnostics += error_text(*result.error);
    result.error = error;
  }
  if (explanations.empty() && !result.error)
    result.text = reading.has_text ? no_known_cause(write) : no_text;
  return result;
}

} // namespace

Subcommand explain_command() {
  return {.name = "explain",
          .operands = "[FILE...]",
          .most_operands = SIZE_MAX,
          .summary = "Name the cause of a stuck upgrade from a log or pasted text",
          .description = "Reads files, folders, zip and tar archives, or standard input, and needs "
                         "no cluster. The text may be "
                         "packed with gzip, or damaged by pasting. Only the words that show a "
                         "cause are printed, without credentials.",
          .examples = "helm-reconcile explain upgrade.log rancher.log.gz\n"
                      "helm-reconcile explain upgradelog-archive.zip\n"
                      "kubectl describe pod NAME | helm-reconcile explain -o json",
          .flags = {flags::exit_code(), flags::output()},
          .run = run_explain};
}

} // namespace reconcile
