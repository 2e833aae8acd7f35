#include "reconcile/cli/upgrade_arguments.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "reconcile/cli/arguments.hpp"
#include "reconcile/helm/generated_name.hpp"

namespace reconcile {
namespace {

constexpr auto variables_of_flags = std::to_array<std::pair<std::string_view, const char*>>({
    {"--kube-apiserver", "HELM_KUBEAPISERVER"},
    {"--kube-as-group", "HELM_KUBEASGROUPS"},
    {"--kube-as-user", "HELM_KUBEASUSER"},
    {"--kube-ca-file", "HELM_KUBECAFILE"},
    {"--kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY"},
    {"--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"},
    {"--kube-token", "HELM_KUBETOKEN"},
});

// False if it is another flag.
bool set_variable(const HelmFlag& flag, io::Environment& environment) {
  const auto* found = std::ranges::find(variables_of_flags, flag.name,
                                        &decltype(variables_of_flags)::value_type::first);
  if (found == variables_of_flags.end()) return false;
  std::string& value = environment.variables[found->second];
  const bool adds_group = flag.name == "--kube-as-group" && !value.empty();
  value = (adds_group ? value + "," : "") + flag.value.value_or("true");
  return true;
}

// The rest can be read only when that Helm has told its flags.
std::string helm_named_in(const io::Strings& arguments) {
  constexpr std::string_view joined = "--helm=";
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].starts_with(joined)) return arguments[i].substr(joined.size());
    if (arguments[i] == "--helm" && i + 1 < arguments.size()) return arguments[i + 1];
  }
  return {};
}

std::vector<KnownFlag> as_known(const std::vector<Flag>& flags) {
  std::vector<KnownFlag> known;
  for (const auto& flag : flags)
    known.push_back({std::string(flag.name), std::string(flag.short_name), !flag.value.empty()});
  return known;
}

} // namespace

SortedFlags sort_flags(const std::vector<HelmFlag>& flags, const std::vector<Flag>& own) {
  const HelmLine all{.flags = flags};
  const bool is_dry_run = all.is_on("--dry-run") && all.value_of("--dry-run") != "none";
  SortedFlags sorted{.ours = is_dry_run ? io::Strings{"--dry-run"} : io::Strings()};
  std::map<std::string, HelmFlag> last;
  for (const auto& flag : flags) {
    const auto ours = std::ranges::find(own, flag.name, &Flag::name);
    if (flag.name == "--dry-run" && flag.value == "")
      sorted.ours.push_back(flag.word()); // It is refused.
    // --hide-secret is valid only in Helm's own dry run. Ours always hides them.
    if (flag.name == "--dry-run" || (is_dry_run && flag.name == "--hide-secret") ||
        set_variable(flag, sorted.variables))
      continue;
    if (ours == own.end() || flag.name == "--timeout" || (flag.name == "--output" && !is_dry_run)) {
      sorted.helms.push_back(flag);
    } else if (std::holds_alternative<io::Strings Options::*>(ours->field)) {
      sorted.ours.push_back(flag.word());
    } else {
      last[flag.name] = flag;
    }
  }
  for (const auto& [name, flag] : last) {
    if (flag.value != "") sorted.ours.push_back(flag.word()); // For Helm, that is the default.
  }
  // Our own waits follow Helm's. A wrong one is for Helm to report.
  if (io::try_parse_duration(all.value_of("--timeout")) > io::Duration::zero())
    sorted.ours.push_back("--timeout=" + all.value_of("--timeout"));
  return sorted;
}

Options parse_upgrade_arguments(const Subcommand& command, const io::Strings& arguments,
                                const std::string& program, io::Environment& environment) {
  const std::vector<Flag> own = command.all_flags();
  std::vector<KnownFlag> known = as_known(own);
  if (arguments == io::Strings{"--help"} || arguments == io::Strings{"-h"}) return {.help = true};

  const std::string verb(command.name);
  auto [helm, help] = choose_helm_with_help(verb, helm_named_in(arguments), environment);
  std::ranges::copy(flags_in_help(help), std::back_inserter(known));
  const CommandLine line = parse_command_line(arguments, known);
  if (HelmLine{.flags = line.flags}.is_on("--help")) return {.help = true};
  if (line.operands.size() < command.least_operands ||
      line.operands.size() > command.most_operands) {
    io::Strings words = line.unknown;
    words.insert(words.end(), line.operands.begin(), line.operands.end());
    throw usage_error_of_helm(verb, words, [&, path = helm.path](const io::Strings& asked) {
      return ask_helm(path, asked, environment, Policy().request_timeout);
    });
  }
  SortedFlags sorted = sort_flags(line.flags, own);
  sorted.ours.emplace_back("--");
  sorted.ours.insert(sorted.ours.end(), line.operands.begin(), line.operands.end());
  Options options = parse_arguments(command, sorted.ours, program);
  for (const auto& [name, value] : sorted.variables.variables) environment.variables[name] = value;
  // Helm keeps this flag from a plugin.
  if (environment.get("HELM_DEBUG") == "true") sorted.helms.push_back({"--debug"});
  options.chosen_helm = std::move(helm);
  options.helm_line = {command.operands.ends_with("CHART") ? options.operands.back() : "",
                       std::move(sorted.helms), verb};
  return options;
}

} // namespace reconcile
