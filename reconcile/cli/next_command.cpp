#include "reconcile/cli/next_command.hpp"

#include <fmt/core.h>

#include "reconcile/cli/flags.hpp"

namespace reconcile {
namespace {

// Takes user:password@ and a query, which may be a token, out of a URL.
std::string without_credentials(std::string text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string::npos) return text;
  const std::size_t host = scheme_end + 3;
  const auto at = text.rfind('@', text.find_first_of("/?#", host));
  if (at != std::string::npos && at >= host) text.erase(host, at + 1 - host);
  const auto query = text.find('?');
  const auto fragment = text.find('#');
  if (query < fragment && !text.starts_with("file:")) text.erase(query, fragment - query);
  return text;
}

io::Strings values_of(const Flag& flag, const Options& options) {
  if (const auto* list = std::get_if<io::Strings Options::*>(&flag.field)) return options.**list;
  const std::string& value = options.*std::get<std::string Options::*>(flag.field);
  return value.empty() ? io::Strings() : io::Strings{value};
}

// Those of the flags in `groups` that were given, each after a space.
std::string flags_to_repeat(const Options& options, const std::vector<FlagGroup>& groups) {
  std::string text;
  for (const auto& group : groups) {
    for (const auto& flag : group.flags) {
      const std::string_view name = flag.short_name.empty() ? flag.name : flag.short_name;
      if (const auto* on = std::get_if<bool Options::*>(&flag.field)) {
        if (options.**on) text += fmt::format(" {}", name);
        continue;
      }
      for (const auto& value : values_of(flag, options)) {
        text += fmt::format(" {} {}", name, io::shell_quote(without_credentials(value)));
      }
    }
  }
  return text;
}

// Helm turns its own flags into variables before a plugin sees them. Without them, the next command
// would go to another cluster.
std::string flags_that_helm_took(const io::Environment& environment) {
  std::string text;
  for (const auto& [variable, flag] : {std::pair{"KUBECONFIG", "--kubeconfig"},
                                       {"HELM_KUBECONTEXT", "--kube-context"},
                                       {"HELM_KUBEAPISERVER", "--kube-apiserver"},
                                       {"HELM_KUBECAFILE", "--kube-ca-file"},
                                       {"HELM_KUBETLS_SERVER_NAME", "--kube-tls-server-name"},
                                       {"HELM_KUBEASUSER", "--kube-as-user"}}) {
    const std::string value = environment.get(variable);
    // A list of kubeconfigs cannot have come from the flag.
    const bool is_list = variable == std::string_view("KUBECONFIG") && io::contains(value, ":");
    if (!value.empty() && !is_list) text += " " + io::shell_command({flag, value});
  }
  return text;
}

bool is_helm_plugin(const io::Environment& environment) {
  return environment.get("HELM_PLUGIN_NAME") == "reconcile";
}

} // namespace

std::string next_command(const std::string& command, const Options& options,
                         const io::Environment& environment) {
  const auto groups = command == "undo"
                          ? std::vector{flags::undoing(), flags::cluster(), flags::helm(),
                                        flags::waiting(), flags::guards()}
                          : std::vector{flags::targets(),     flags::charts(),    flags::cache(),
                                        flags::cluster(),     flags::helm(),      flags::waiting(),
                                        flags::downgrading(), flags::upgrading(), flags::guards(),
                                        flags::applying()};
  const std::string rest = " " + command + flags_to_repeat(options, groups);
  if (!is_helm_plugin(environment)) return io::shell_quote(options.program) + rest;
  return "helm reconcile" + rest + flags_that_helm_took(environment);
}

std::string aimed_at_cluster(const std::string& fix, const Options& options,
                             const io::Environment& environment) {
  std::string file = options.kubeconfig;
  if (file.empty() && is_helm_plugin(environment) &&
      !io::contains(environment.get("KUBECONFIG"), ":")) {
    file = environment.get("KUBECONFIG");
  }
  const std::string context =
      options.kube_context.empty() ? environment.get("HELM_KUBECONTEXT") : options.kube_context;
  const auto choice = [&](const std::string& context_flag) {
    return (file.empty() ? "" : " " + io::shell_quote("--kubeconfig=" + file)) +
           (context.empty() ? "" : " " + io::shell_quote(context_flag + "=" + context));
  };
  io::Strings lines = io::split(fix, '\n');
  for (auto& line : lines) {
    if (line.starts_with("  kubectl ")) line.insert(line.find(' ', 2), choice("--context"));
    const bool takes_helms_flags =
        line.starts_with("  helm ") || line.starts_with("  helm-reconcile ");
    if (takes_helms_flags && !io::contains(line, " --kube")) line += choice("--kube-context");
  }
  return io::join(lines, "\n");
}

} // namespace reconcile
