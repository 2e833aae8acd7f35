#include "reconcile/cli/scope.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/cli/next_command.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {
namespace {

bool is_helm_without_namespace(const io::Strings& words) {
  const auto gives_namespace = [](const std::string& word) {
    return word.starts_with("-n") || word == "--namespace" || word.starts_with("--namespace=");
  };
  return std::ranges::count(words, "reconcile") > 0 && std::ranges::none_of(words, gives_namespace);
}

// What Helm takes without -n.
std::string helms_usual_namespace(const Options& options, const io::Environment& environment) {
  try {
    const std::string ns =
        find_connection({options.kubeconfig, options.kube_context, environment}).ns;
    return ns.empty() ? "default" : ns;
  } catch (const io::Error&) {
    return "default"; // A command that needs the cluster reports this later.
  }
}

} // namespace

std::string namespace_from_helm(const Options& options, const io::Environment& environment) {
  return options.takes_namespace && is_helm_plugin(environment) ? environment.get("HELM_NAMESPACE")
                                                                : "";
}

io::Strings command_line_of_parent() {
  try {
    return io::split(io::read_file(fmt::format("/proc/{}/cmdline", getppid()), io::mebibytes(8)),
                     '\0');
  } catch (const io::Error&) {
    return {};
  }
}

std::string scope_of(const Options& options, const io::Environment& environment,
                     const io::Strings& parent) {
  if (options.all_namespaces && !options.ns.empty())
    throw io::Error(io::Fault::usage, "-n and -A cannot be used together", "Give one of them.");
  if (!options.ns.empty()) return checked_namespace(options.ns);
  const std::string ns = options.all_namespaces ? "" : namespace_from_helm(options, environment);
  if (ns.empty() ||
      (is_helm_without_namespace(parent) && ns == helms_usual_namespace(options, environment)))
    return {};
  return checked_namespace(ns);
}

std::string checked_namespace(std::string name) {
  if (is_namespace_name(name)) return name;
  throw io::Error(io::Fault::usage,
                  fmt::format("\"{}\" is not a namespace's name", io::printable_line(name)),
                  "Give one with -n: up to 63 lower-case letters, digits and '-'.");
}

} // namespace reconcile
