#include "reconcile/helm/program.hpp"

#include <filesystem>

#include <unistd.h>

#include <csignal>
#include <fmt/core.h>
#include <functional>
#include <future>

#include "chartcache/base/json.hpp"
#include "reconcile/helm/values.hpp"
#include "reconcile/kube/helm_variables.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

constexpr io::Duration answer_timeout = std::chrono::seconds(30);
constexpr const char* get_helm =
    "Use helm-reconcile's -full package, which has Helm in it. Or install Helm 3.14 or later, or "
    "Helm 4, or name it with --helm.";

// Each that exists, the first choice first.
std::vector<io::Path> find_candidates(std::string named, const io::Environment& environment) {
  if (named.empty()) named = environment.get("HELM_BIN");
  const std::string name = named.empty() ? "helm" : named;
  std::vector<io::Path> found;
  if (const auto path = io::find_program(name, environment)) found.push_back(*path);
  if (const auto path = packaged_helm(); path && named.empty()) found.push_back(*path);
  if (!found.empty()) return found;
  throw Error(Fault::system,
              io::contains(name, "/") ? fmt::format("no Helm: {} is not a program", name)
                                      : fmt::format("no Helm: {} is not on the PATH", name),
              get_helm);
}

io::Environment environment_for_helm(io::Environment environment) {
  std::erase_if(environment.variables, [](const auto& variable) {
    const std::string& name = variable.first;
    // With HELM_DEBUG, Helm prints the user's values.
    return name.starts_with(helm_variable_prefix) || name.starts_with("HELM_RECONCILE_") ||
           name == "HELM_NAMESPACE" || name == "HELM_DEBUG";
  });
  return environment;
}

io::Environment without_plugins(io::Environment environment) {
  environment.variables["HELM_NO_PLUGINS"] = "1";
  return environment;
}

HelmVersion ask_version(const io::Path& path, const io::Environment& environment) {
  const io::Exit exit =
      ask_helm(path, {"version", "--short"}, without_plugins(environment), answer_timeout);
  const auto version = exit.succeeded() ? HelmVersion::parse(exit.output) : std::nullopt;
  if (version && version->is_supported()) return *version;
  const std::string program = path;
  throw Error(Fault::system,
              version ? fmt::format("{} is Helm {}.{}, which is not supported", program,
                                    version->major, version->minor)
                      : fmt::format("{} does not answer `version` as Helm does: {}", program,
                                    exit.error_text()),
              get_helm);
}

// With no credentials: the proxy adds them.
std::string kubeconfig_for(const std::string& url) {
  return Connection{.server = io::Url::parse(url),
                    .cluster = io::Value::map({{"server", url}}),
                    .user = io::Value::map()}
      .as_kubeconfig();
}

// It is the last line. --dependency-update prints before it.
io::Value record_printed(const io::Exit& exit, const ReleaseId& id) {
  const std::string_view output = io::trim(exit.output);
  return io::during("Helm's rehearsal of " + id.text(),
                    [&] { return io::parse_json(output.substr(output.rfind('\n') + 1)); });
}

// With what --reuse-values reads.
io::Value history_of_one(const HelmCall& call, const Revision& base) {
  if (base.number == 0) return io::Value::list();
  io::Value record =
      io::Value::map({{"name", call.id.name}, {"namespace", call.id.ns}, {"version", base.number}});
  record.edit("info").edit("status") = name_of(base.status);
  if (call.line) {
    record.edit("config") = base.values;
    record.edit("chart") = io::Value::map(
        {{"metadata", io::Value::map({{"name", base.chart}})}, {"values", base.chart_defaults}});
  }
  return io::Value::list({record});
}

class HelmProcess final : public RunningHelm {
 public:
  explicit HelmProcess(const io::ProcessOptions& options) : process_(options) {}

  std::optional<io::Exit> wait_for(io::Duration timeout) override {
    auto exit = process_.wait_for(timeout);
    // If only the keeper was killed, Helm is cut off and would wait in vain.
    if (exit && exit->signal != 0) killpg(process_.id(), SIGKILL);
    return exit;
  }
  void ask_to_stop() override { process_.ask_to_stop(); }
  int process_id() const override { return process_.id(); }

 private:
  io::Process process_;
};

class HelmProgram final : public Helm {
 public:
  HelmProgram(const ChosenHelm& chosen, Connection connection, const io::Environment& environment,
              io::Progress& progress)
      : base_{.program = chosen.path,
              .environment = environment_for_helm(environment),
              .attachment = connection.as_kubeconfig()},
        connection_(std::move(connection)), version_(chosen.version), progress_(progress) {}

  HelmVersion version() const override { return version_; }

  Rehearsal rehearse(HelmCall call, const HelmInput& input, const ShownObjects& shown,
                     Api& api) const override {
    RehearsalProxy proxy(api, call.id, shown);
    io::LoopbackServer server(std::bind_front(&RehearsalProxy::answer, &proxy));

    call.runs_hooks = false;
    if (call.line) call.line = call.line->for_rehearsal();
    const bool is_upgrade = call.action == Action::upgrade;
    io::Strings arguments = arguments_of(call);
    if (is_upgrade) arguments.insert(arguments.end(), {"--output", "json"});
    io::ProcessOptions options = command(call, arguments, input);
    options.attachment = kubeconfig_for(server.url());
    options.environment.variables.erase("KUBECONFIG");
    // Helm would keep a new cache on disk for each address.
    options.environment.variables["KUBECACHEDIR"] = "/dev/null";
    const io::Exit exit =
        io::run(options, call.timeout, [&] { server.serve_for(io::Duration(5)); });

    Rehearsal rehearsal = proxy.take_result();
    if (!exit.succeeded()) {
      rehearsal.error = io::replace_all(helm_error_text(exit), server.url(), "");
    } else if (is_upgrade) {
      rehearsal.record = record_printed(exit, call.id);
    }
    return rehearsal;
  }

  io::Value render(const HelmCall& call, const Revision& base,
                   const HelmInput& input) const override {
    io::ProcessOptions options = command(call, dry_run_arguments(call), input);
    // `helm template` would not do: it always renders revision 1.
    const io::Descriptor history = io::memory_file(io::to_json(history_of_one(call, base)));
    options.environment.variables["HELM_DRIVER"] = "memory";
    options.environment.variables["HELM_MEMORY_DRIVER_DATA"] =
        fmt::format("/proc/{}/fd/{}", getpid(), history.number());
    const io::Exit exit = io::run(options, call.timeout);
    return exit.succeeded() ? record_printed(exit, call.id) : io::Value();
  }

  std::unique_ptr<RunningHelm> start(const HelmCall& call, const HelmInput& input,
                                     const KeeperTask& task) const override {
    return std::make_unique<HelmProcess>(
        under_keeper(command(call, arguments_of(call), input), connection_, task));
  }

 private:
  io::ProcessOptions command(const HelmCall& call, io::Strings arguments,
                             const HelmInput& input) const {
    io::ProcessOptions made = base_;
    if (input.chart != nullptr) {
      input.chart->verify_again();
      arguments.push_back(input.chart->path());
      made.input = values_for_helm(input.values);
      for (const auto& number : input.exact_numbers) arguments.push_back("--set=" + number);
    }
    // The user's line may name a plugin's post-renderer or protocol.
    if (!call.line) made.environment = without_plugins(made.environment);
    progress_.trace(call.line ? "helm upgrade, with your flags"
                              : "helm " + io::shell_command(arguments));
    made.arguments = std::move(arguments);
    made.arguments.insert(made.arguments.end(),
                          {"--kubeconfig", io::ProcessOptions::attachment_path});
    return made;
  }

  io::ProcessOptions base_;
  Connection connection_;
  HelmVersion version_;
  io::Progress& progress_;
};

} // namespace

std::optional<io::Path> packaged_helm() {
  std::error_code failure;
  const io::Path self = std::filesystem::read_symlink("/proc/self/exe", failure);
  return failure ? std::nullopt : io::find_program(self.parent_path() / "helm", {});
}

io::Exit ask_helm(const io::Path& helm, const io::Strings& arguments,
                  const io::Environment& environment, io::Duration timeout) {
  return io::run(
      {.program = helm, .arguments = arguments, .environment = environment_for_helm(environment)},
      timeout);
}

ChosenHelm choose_helm(const std::string& named, const io::Environment& environment) {
  const std::vector<io::Path> candidates = find_candidates(named, environment);
  try {
    return {candidates.front(), ask_version(candidates.front(), environment)};
  } catch (const Error& error) {
    if (candidates.size() == 1 || error.fault() == Fault::interrupted) throw;
  }
  return {candidates.back(), ask_version(candidates.back(), environment)};
}

std::pair<ChosenHelm, std::string> choose_helm_with_help(const std::string& named,
                                                         const io::Environment& environment) {
  const auto help_of = [&](const io::Path& helm) {
    return ask_helm(helm, {"upgrade", "--help"}, without_plugins(environment), answer_timeout)
        .output;
  };
  // Each start of Helm takes a moment.
  const io::Path first = find_candidates(named, environment).front();
  auto help = std::async(std::launch::async, help_of, first);
  const ChosenHelm chosen = choose_helm(named, environment);
  return {chosen, chosen.path == first ? help.get() : help_of(chosen.path)};
}

Findings check_for_helm(const std::string& named, const io::Environment& environment) {
  try {
    find_candidates(named, environment);
    return {};
  } catch (const Error& error) {
    return {{.id = "helm-missing",
             .severity = Severity::warning,
             .message = "`apply` and `repair` need Helm, and this machine has none.",
             .evidence = error.what(),
             .fix = get_helm}};
  }
}

std::unique_ptr<Helm> open_helm(const ChosenHelm& chosen, const Connection& connection,
                                const io::Environment& environment, io::Progress& progress) {
  return std::make_unique<HelmProgram>(chosen, connection, environment, progress);
}

} // namespace reconcile
