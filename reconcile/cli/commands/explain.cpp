#include <cstdint>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"
#include "reconcile/explain/input.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/layout.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

std::string no_known_cause(const CommandWriter& write) {
  const Fix advice{
      "No known cause shows in this text. A timeout alone names none. Look at the cluster:",
      own_command({"doctor"})};
  return paragraph("", advice.text(write), "");
}

constexpr const char* no_text =
    "There was no text to read. kubectl and Helm write their errors to standard\n"
    "error: put 2>&1 before the pipe.\n";

Result run_explain(Context& context) {
  io::Strings files = context.options().operands;
  if (files.empty()) files.emplace_back("-");
  Explainer explainer(parse_signatures(built_in::signatures));
  Result result;
  bool has_text = false;
  for (const auto& file : files) {
    if (file == "-" && Console::can_ask())
      context.console().say("Paste the text, then press Ctrl-D.");
    const auto feed = [&](std::string_view text) {
      has_text = true;
      explainer.feed(text);
    };
    try {
      const io::ChunkReader log = io::input_chunks(file);
      io::during(
          io::name_of_input(file), [&] { read_log(log, feed); }, "Get a whole copy of the log.");
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      // What could be read is still worth telling.
      if (result.error) result.diagnostics += error_text(*result.error);
      result.error = error;
    }
    explainer.end_log();
  }
  const Findings findings = explainer.findings();
  result.text = findings_text(findings, context.command_writer());
  if (findings.empty() && !result.error)
    result.text = has_text ? no_known_cause(context.command_writer()) : no_text;
  result.json.append("findings", findings_json(findings, context.command_writer()));
  result.work_to_do = !findings.empty();
  return result;
}

} // namespace

Subcommand explain_command() {
  return {.name = "explain",
          .operands = "[FILE...]",
          .most_operands = SIZE_MAX,
          .summary = "Name the cause of a stuck upgrade from a log or pasted text",
          .description =
              "Reads the files, or standard input, and needs no cluster. The text may be "
              "packed with gzip, or damaged by pasting. Only the words that show a "
              "cause are printed, without credentials.",
          .examples = "helm-reconcile explain upgrade.log rancher.log.gz\n"
                      "kubectl describe pod NAME | helm-reconcile explain -o json",
          .flags = {flags::exit_code(), flags::output()},
          .run = run_explain};
}

} // namespace reconcile
