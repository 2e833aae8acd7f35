#include "reconcile/helm/helm.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <unistd.h>

#include "reconcile/helm/values.hpp"
#include "reconcile/kube/helm_variables.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

constexpr const char* get_helm = "Install Helm 3.14 or later, or Helm 4, or name it with --helm.";

io::Path locate(std::string program, const io::Environment& environment) {
  if (program.empty()) program = environment.get("HELM_BIN");
  if (program.empty()) program = "helm";
  if (auto path = io::find_program(program, environment)) return *path;
  throw Error(Fault::system,
              io::contains(program, "/") ? fmt::format("no Helm: {} is not a program", program)
                                         : fmt::format("no Helm: {} is not on the PATH", program),
              get_helm);
}

io::Environment environment_for_helm(io::Environment environment) {
  std::erase_if(environment.variables, [](const auto& variable) {
    const std::string& name = variable.first;
    // With HELM_DEBUG, Helm prints the user's values.
    return name.starts_with(helm_variable_prefix) || name.starts_with("HELM_RECONCILE_") ||
           name == "HELM_NAMESPACE" || name == "HELM_DEBUG";
  });
  environment.variables["HELM_NO_PLUGINS"] = "1";
  return environment;
}

HelmVersion ask_version(io::ProcessOptions command) {
  command.arguments = {"version", "--short"};
  const io::Exit exit = io::run(command, std::chrono::seconds(30));
  const auto version = exit.succeeded() ? HelmVersion::parse(exit.output) : std::nullopt;
  if (version && version->is_supported()) return *version;
  const std::string program = command.program;
  throw Error(Fault::system,
              version ? fmt::format("{} is Helm {}.{}, which is not supported", program,
                                    version->major, version->minor)
                      : fmt::format("{} does not answer `version` as Helm does: {}", program,
                                    exit.error_text()),
              get_helm);
}

} // namespace

Helm::Helm(const std::string& program, const Connection& connection,
           const io::Environment& environment, io::Progress& progress)
    : base_{.program = locate(program, environment),
            .environment = environment_for_helm(environment),
            .attachment = connection.as_kubeconfig()},
      version_(ask_version(base_)), progress_(progress) {}

io::Exit Helm::dry_run(const ReleaseId& id, const chartcache::VerifiedChart& chart,
                       const io::Value& values, io::Duration timeout) const {
  return io::run(command(dry_run_arguments(id), chart, values), timeout);
}

// `helm template` would not do: it always renders revision 1.
io::Exit Helm::dry_run_after(int newest, const ReleaseId& id,
                             const chartcache::VerifiedChart& chart, const io::Value& values,
                             io::Duration timeout) const {
  const io::Descriptor history = io::memory_file(fmt::format(
      R"([{{"name": "{}", "namespace": "{}", "version": {}, "info": {{"status": "deployed"}}}}])",
      id.name, id.ns, newest));
  io::ProcessOptions made = command(dry_run_arguments(id), chart, values);
  made.environment.variables["HELM_DRIVER"] = "memory";
  made.environment.variables["HELM_MEMORY_DRIVER_DATA"] =
      fmt::format("/proc/{}/fd/{}", getpid(), history.number());
  return io::run(made, timeout);
}

io::Process Helm::start_upgrade(const UpgradeOptions& upgrade,
                                const chartcache::VerifiedChart& chart,
                                const io::Value& values) const {
  return io::Process(command(upgrade_arguments(version_, upgrade), chart, values));
}

io::Process Helm::start_rollback(const ReleaseId& id, const Revision& to,
                                 io::Duration timeout) const {
  return io::Process(command(rollback_arguments(version_, id, to, timeout)));
}

io::ProcessOptions Helm::command(io::Strings arguments) const {
  progress_.trace("helm " + io::shell_command(arguments));
  io::ProcessOptions made = base_;
  made.arguments = std::move(arguments);
  made.arguments.insert(made.arguments.end(),
                        {"--kubeconfig", io::ProcessOptions::attachment_path});
  return made;
}

io::ProcessOptions Helm::command(io::Strings arguments, const chartcache::VerifiedChart& chart,
                                 const io::Value& values) const {
  chart.verify_again();
  arguments.push_back(chart.path());
  io::ProcessOptions made = command(std::move(arguments));
  made.input = values_for_helm(values);
  return made;
}

std::string helm_error_text(const io::Exit& exit) {
  constexpr std::string_view opening = "Error: ";
  std::string text = "\n" + exit.error_text();
  const auto error = text.find("\n" + std::string(opening));
  text.erase(0, error == std::string::npos ? 1 : error + 1 + opening.size());
  // That advice would print the manifest with the values in it.
  text = io::trim(text.substr(0, text.find("Use --debug flag")));
  // What follows these words is the proxy's address, with its password.
  constexpr std::string_view bad_proxy = "invalid 'proxy-url'";
  const auto proxy = text.find(bad_proxy);
  return proxy == std::string::npos ? text : text.substr(0, proxy + bad_proxy.size());
}

bool failed_while_waiting(const io::Exit& exit) {
  constexpr std::array signs{"deadline exceeded", "timed out waiting", "not ready", "hooks failed",
                             "did not finish within"};
  return std::ranges::any_of(signs,
                             [&](const char* sign) { return io::contains(exit.errors, sign); });
}

bool could_not_reach_cluster(const io::Exit& exit) {
  return io::contains(exit.errors, "ubernetes cluster unreachable") ||
         io::contains(exit.errors, "could not get server version from Kubernetes") ||
         io::contains(exit.errors, "could not get apiVersions from Kubernetes");
}

bool lost_the_race(const io::Exit& exit) {
  return !exit.succeeded() && (io::contains(exit.errors, "rollback) is in progress") ||
                               io::contains(exit.errors, "release: already exists"));
}

} // namespace reconcile
