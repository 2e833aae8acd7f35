#include "reconcile/helm/program.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <future>

#include "reconcile/kube/helm_variables.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

constexpr io::Duration answer_timeout = std::chrono::seconds(30);
constexpr const char* get_helm =
    "Use helm-reconcile's -full package, which has Helm in it. Or install Helm 3.14 or later, or "
    "Helm 4, or name it with --helm.";

// A link to this program, a copy of it, or a link to another version of it.
bool is_shim(const io::Path& path) {
  std::error_code ignored;
  return std::filesystem::canonical(path, ignored).filename() == "helm-reconcile" ||
         std::filesystem::file_size(path, ignored) ==
             std::filesystem::file_size("/proc/self/exe", ignored);
}

std::optional<io::Path> helm_on_path(const io::Environment& environment,
                                     const io::Strings& skipped) {
  for (const auto& folder : io::split(environment.get("PATH"), ':')) {
    auto path = folder.empty() ? std::nullopt : io::find_program(folder + "/helm", {});
    if (path && !is_shim(*path) && std::ranges::count(skipped, path->string()) == 0) return path;
  }
  return std::nullopt;
}

// Each that exists, the first choice first.
std::vector<io::Path> find_unnamed(const io::Environment& environment,
                                   const io::Strings& skipped = {}) {
  std::vector<io::Path> found;
  if (const auto path = helm_on_path(environment, skipped)) found.push_back(*path);
  if (const auto path = packaged_helm()) found.push_back(*path);
  if (!found.empty()) return found;
  throw Error(
      Fault::system,
      fmt::format("no Helm: helm is not on the PATH ({}), and not beside this program, in {}",
                  environment.get("PATH"), own_path().parent_path().string()),
      get_helm);
}

std::vector<io::Path> find_candidates(std::string named, const io::Environment& environment) {
  if (named.empty()) named = environment.get("HELM_BIN");
  const auto path = named.empty() ? std::nullopt : io::find_program(named, environment);
  if (named.empty() || (path && is_shim(*path))) return find_unnamed(environment);
  if (path) return {*path};
  throw Error(Fault::system,
              io::contains(named, "/") ? fmt::format("no Helm: {} is not a program", named)
                                       : fmt::format("no Helm: {} is not on the PATH", named),
              get_helm);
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

} // namespace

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

io::Path own_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::optional<io::Path> packaged_helm() {
  const auto path = io::find_program(own_path().parent_path() / "helm", {});
  return path && !is_shim(*path) ? path : std::nullopt;
}

io::Path find_real_helm(const io::Environment& environment, const io::Strings& skipped) {
  return find_unnamed(environment, skipped).front();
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

std::pair<ChosenHelm, std::string> choose_helm_with_help(const std::string& verb,
                                                         const std::string& named,
                                                         const io::Environment& environment) {
  const auto help_of = [&](const io::Path& helm) {
    return ask_helm(helm, {verb, "--help"}, without_plugins(environment), answer_timeout).output;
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

} // namespace reconcile
