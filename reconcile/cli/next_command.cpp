#include "reconcile/cli/next_command.hpp"

#include "chartcache/base/unicode.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/helm/program.hpp"

#include <algorithm>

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

void add(io::Strings& words, const io::Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool is_repeated(std::string_view flag, const Command& command) {
  constexpr std::array always{"--kubeconfig", "--kube-context", "--helm",
                              "--cache-dir",  "--repo",         "--offline",
                              "--ca-file",    "--stale-after",  "--namespace"};
  constexpr std::array never{
      "--yes",    "--dry-run",           "--diff",    "--from-list", "--from-dump",
      "--output", "--detailed-exitcode", "--verbose", "--quiet",     "--request-timeout"};
  // The command names only the objects that it adds to those of this run.
  if (flag != "--recreate" && std::ranges::count(command.words, flag) > 0) return false;
  return command.repeats_flags ? std::ranges::count(never, flag) == 0
                               : std::ranges::count(always, flag) > 0;
}

std::vector<Flag> flags_of(const Command& command) {
  const auto all = all_commands();
  return std::ranges::find(all, command.words.at(1), &Subcommand::name)->all_flags();
}

// Those of this run's flags that `command` takes and should get.
io::Strings flags_to_repeat(const Command& command, const Options& options) {
  io::Strings words;
  for (const auto& flag : flags_of(command)) {
    if (!is_repeated(flag.name, command)) continue;
    const std::string name(flag.short_name.empty() ? flag.name : flag.short_name);
    if (const auto* on = std::get_if<bool Options::*>(&flag.field)) {
      if (options.**on) words.push_back(name);
      continue;
    }
    for (const auto& value : values_of(flag, options))
      add(words, {name, without_credentials(value)});
  }
  return words;
}

// Helm turns its own flags into variables before a plugin sees them. A list of kubeconfigs cannot
// have come from the flag.
std::string from_helms_flag(const io::Environment& environment, std::string_view variable) {
  const std::string value = is_helm_plugin(environment) ? environment.get(variable) : "";
  return variable == "KUBECONFIG" && io::contains(value, ":") ? "" : value;
}

io::Strings own_words(const Command& command, const Options& options,
                      const io::Environment& environment) {
  io::Strings words(command.words.begin() + 1, command.words.end());
  if (command.runs_elsewhere) return words;
  add(words, flags_to_repeat(command, options));
  if (std::ranges::count(flags_of(command), "--kubeconfig", &Flag::name) == 0) return words;
  for (const auto& [variable, flag] : {std::pair{"KUBECONFIG", "--kubeconfig"},
                                       {"HELM_KUBECONTEXT", "--kube-context"},
                                       {"HELM_KUBEAPISERVER", "--kube-apiserver"},
                                       {"HELM_KUBECAFILE", "--kube-ca-file"},
                                       {"HELM_KUBETLS_SERVER_NAME", "--kube-tls-server-name"},
                                       {"HELM_KUBEASUSER", "--kube-as-user"}}) {
    const std::string value = from_helms_flag(environment, variable);
    if (!value.empty()) add(words, {flag, value});
  }
  return words;
}

io::Strings cluster_flags(const std::string& context_flag, const Options& options,
                          const io::Environment& environment) {
  const std::string file =
      options.kubeconfig.empty() ? from_helms_flag(environment, "KUBECONFIG") : options.kubeconfig;
  const std::string context =
      options.kube_context.empty() ? environment.get("HELM_KUBECONTEXT") : options.kube_context;
  io::Strings words;
  if (!file.empty()) words.push_back("--kubeconfig=" + file);
  if (!context.empty()) words.push_back(context_flag + "=" + context);
  return words;
}

} // namespace

bool is_helm_plugin(const io::Environment& environment) {
  return environment.get("HELM_PLUGIN_NAME") == "reconcile";
}

std::string own_name(const std::string& program, const io::Environment& environment) {
  return is_helm_plugin(environment) ? "helm reconcile" : io::shell_quote(program);
}

std::string print_command(const Command& command, const Options& options,
                          const io::Environment& environment) {
  io::Strings words = command.words;
  std::string text;
  if (words.front() == Command::own_name) {
    text = own_name(options.program, environment) + " ";
    words = own_words(command, options, environment);
  } else if (words.front() == "helm") {
    if (!io::find_program("helm", environment)) words.front() = packaged_helm().value_or("helm");
    add(words, cluster_flags("--kube-context", options, environment));
  } else if (words.front() == "kubectl") {
    const io::Strings flags = cluster_flags("--context", options, environment);
    words.insert(words.begin() + 1, flags.begin(), flags.end());
  }
  text += io::shell_command(words);
  for (const auto& next : command.piped_into)
    text += " | " + print_command(next, options, environment);
  if (!command.output_file.empty()) text += " > " + io::shell_quote(command.output_file);
  return io::printable_line(text);
}

} // namespace reconcile
