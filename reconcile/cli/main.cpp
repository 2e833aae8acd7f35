#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "reconcile/cli/arguments.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/exit_code.hpp"
#include "reconcile/cli/help.hpp"
#include "reconcile/cli/next_command.hpp"
#include "reconcile/gateway/keeper.hpp"
#include "reconcile/helm/program.hpp"
#include "reconcile/helm/shim.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

struct Ending {
  Result result;
  Format format = Format::text;
  bool detailed_exit_code = false;
};

// If one were closed, the next file opened would take its number, and our output with it.
void occupy_standard_descriptors() {
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void run_command(const Subcommand& command, Options options, const io::Environment& environment,
                 Console& console, Ending& ending) {
  if (options.quiet) console.set_verbosity(Verbosity::quiet);
  if (options.verbose) console.set_verbosity(Verbosity::verbose);
  ending.detailed_exit_code = options.detailed_exitcode;
  Context context(std::move(options), environment, console);
  ending.format = context.format();
  ending.result = command.run(context);
}

void dispatch(const std::string& program, const io::Strings& arguments, io::Environment environment,
              Console& console, Ending& ending) {
  const std::vector<Subcommand> commands = all_commands();
  const std::string name = own_name(program, environment);
  const std::string first = arguments.empty() ? "help" : arguments.front();
  if (first == "--version") {
    ending = {{.text = fmt::format("helm-reconcile {} (commit {})\n", RECONCILE_VERSION,
                                   RECONCILE_COMMIT)}};
  } else if (arguments == io::Strings{"help", "--man"}) {
    ending = {{.text = man_page(commands, RECONCILE_VERSION)}};
  } else if (first == "help" || first == "--help" || first == "-h") {
    ending = {{.text = arguments.size() < 2
                           ? program_help()
                           : command_help(find_command(commands, arguments[1], name))}};
  } else {
    const Subcommand& command = find_command(commands, first, name);
    const io::Strings rest(arguments.begin() + 1, arguments.end());
    Options options = command.parse == nullptr ? parse_arguments(command, rest, name)
                                               : command.parse(command, rest, name, environment);
    options.program = program;
    if (options.help) {
      ending = {{.text = command_help(command)}};
    } else {
      run_command(command, std::move(options), environment, console, ending);
    }
  }
}

void print(const Ending& ending, Console& console) {
  const Result& result = ending.result;
  if (ending.format == Format::json) {
    io::Value json = io::Value::map({{"format", json_format}});
    for (const auto& [key, value] : result.json.members()) json.append(key, value);
    if (result.error) json.append("error", error_json(*result.error));
    console.print_verbatim(io::to_ascii_json(json));
  } else if (ending.format == Format::markdown && result.error && result.text.empty()) {
    console.print_verbatim(error_markdown(*result.error));
  } else if (ending.format == Format::script || ending.format == Format::markdown) {
    console.print_verbatim(result.text);
  } else {
    console.print(result.text);
  }
  const std::string diagnostics =
      blocks({result.diagnostics, result.error ? error_text(*result.error) : ""});
  const bool follows_text = ending.format == Format::text && !result.text.empty();
  if (!diagnostics.empty()) console.print_error((follows_text ? "\n" : "") + diagnostics);
}

ExitCode run(const std::string& program, const io::Strings& arguments,
             const io::Environment& environment) {
  Console console(environment);
  Ending ending{.format = asks_for_json(arguments) ? Format::json : Format::text};
  try {
    dispatch(program, arguments, environment, console, ending);
  } catch (const io::Error& error) {
    ending.result = {.error = error};
  } catch (const std::exception& error) {
    ending.result = {.error = io::Error(io::Fault::system, error.what())};
  }
  print(ending, console);
  if (const int code = console.output_error(); code != 0) {
    const io::Error error(io::Fault::system,
                          "cannot write to standard output: " + io::errno_text(code),
                          "What was written is incomplete. Make room, and run the command again.");
    console.print_error(error_text(error));
    // A change that succeeded stays a success.
    if (!ending.result.changed) return ExitCode::error;
  }
  return exit_code_of(ending.result, ending.detailed_exit_code);
}

ExitCode run_as_helm(const io::Strings& arguments, io::Environment environment) {
  if (const auto guarded = guarded_arguments(arguments)) {
    // Whoever has set these, it is the shim that was asked for.
    environment.variables.erase("HELM_BIN");
    environment.variables.erase("HELM_PLUGIN_NAME");
    occupy_standard_descriptors();
    io::install_signal_handlers();
    // A command that we print must not name the shim.
    const io::Path self = own_path();
    return run(self.filename() == "helm" ? "helm-reconcile" : self, *guarded, environment);
  }
  try {
    become_real_helm(arguments, environment);
  } catch (const io::Error& error) {
    Console(environment).print_error(error_text(error));
    return ExitCode::error;
  }
}

} // namespace
} // namespace reconcile

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): only if memory runs out.
  const auto environment = io::Environment::of_this_process();
  const bool is_keeper = argc > 2 && argv[1] == std::string_view(reconcile::keeper_argument);
  if (!is_keeper && io::Path(argv[0]).filename() == "helm")
    return static_cast<int>(reconcile::run_as_helm({argv + 1, argv + argc}, environment));
  reconcile::occupy_standard_descriptors();
  io::install_signal_handlers();
  if (is_keeper) {
    reconcile::Console console(environment);
    console.set_verbosity(reconcile::Verbosity::quiet);
    return reconcile::run_as_keeper({argv + 2, argv + argc}, console);
  }
  return static_cast<int>(reconcile::run(argv[0], {argv + 1, argv + argc}, environment));
}
