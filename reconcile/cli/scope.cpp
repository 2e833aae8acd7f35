#include "reconcile/cli/scope.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/cli/next_command.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {
namespace {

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

std::string scope_of(const Options& options, const io::Environment& environment) {
  if (options.all_namespaces && !options.ns.empty())
    throw io::Error(io::Fault::usage, "-n and -A cannot be used together", "Give one of them.");
  if (!options.ns.empty()) return checked_namespace(options.ns);
  const std::string ns = options.all_namespaces ? "" : namespace_from_helm(options, environment);
  return ns.empty() || ns == helms_usual_namespace(options, environment) ? ""
                                                                         : checked_namespace(ns);
}

std::string checked_namespace(std::string name) {
  if (is_namespace_name(name)) return name;
  throw io::Error(io::Fault::usage,
                  fmt::format("\"{}\" is not a namespace's name", io::printable_line(name)),
                  "Give one with -n: up to 63 lower-case letters, digits and '-'.");
}

} // namespace reconcile
