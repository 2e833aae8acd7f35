#include "reconcile/helm/shim.hpp"

#include "reconcile/helm/program.hpp"
#include "reconcile/model/helm_line.hpp"
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fmt/core.h>
#include <unistd.h>

namespace reconcile {
namespace {

// Helm's own verbs and their aliases.
constexpr auto guarded_verbs = std::to_array<std::pair<std::string_view, const char*>>({
    {"install", "install"},
    {"upgrade", "upgrade"},
    {"rollback", "rollback"},
    {"uninstall", "uninstall"},
    {"un", "uninstall"},
    {"del", "uninstall"},
    {"delete", "uninstall"},
});

// Before the verb, Helm takes the word after any other flag as its value.
constexpr auto global_switches = std::to_array<std::string_view>(
    {"--debug", "--kube-insecure-skip-tls-verify", "--add-dir-header", "--add_dir_header",
     "--alsologtostderr", "--logtostderr", "--one-output", "--one_output", "--skip-headers",
     "--skip_headers", "--skip-log-headers", "--skip_log_headers"});

// A version manager's `helm` may start the next one on the PATH, which is the shim again.
constexpr const char* tried_variable = "HELM_RECONCILE_SHIM_TRIED";

bool takes_next_word(const std::string& flag) {
  return !io::contains(flag, "=") && (flag.starts_with("--") || flag.size() == 2) &&
         std::ranges::count(global_switches, flag) == 0;
}

bool changes_nothing(const io::Strings& arguments) {
  HelmLine line;
  for (const auto& word : arguments) {
    if (word == "--") break;
    const auto equals = word.find('=');
    line.flags.push_back({word.substr(0, equals), equals == std::string::npos
                                                      ? std::nullopt
                                                      : std::optional(word.substr(equals + 1))});
  }
  return line.is_on("--help") || line.is_on("-h") ||
         (line.is_on("--dry-run") && line.value_of("--dry-run") != "none");
}

} // namespace

std::optional<io::Strings> guarded_arguments(const io::Strings& arguments) {
  std::size_t place = 0;
  while (place < arguments.size() && arguments[place].starts_with('-'))
    place += takes_next_word(arguments[place]) ? 2U : 1U;
  if (place >= arguments.size() || changes_nothing(arguments)) return std::nullopt;
  const auto* verb = std::ranges::find(guarded_verbs, arguments[place],
                                       &decltype(guarded_verbs)::value_type::first);
  if (verb == guarded_verbs.end()) return std::nullopt;
  io::Strings guarded = arguments;
  guarded.erase(guarded.begin() + static_cast<std::ptrdiff_t>(place));
  guarded.insert(guarded.begin(), verb->second);
  return guarded;
}

void become_real_helm(const io::Strings& arguments, const io::Environment& environment) {
  // Only those that were tried for this very line have led back here.
  const std::string line = std::to_string(std::hash<std::string>()(io::join(arguments, "\n")));
  io::Strings tried = io::split(environment.get(tried_variable), ':');
  if (tried.front() != line) tried = {line};
  const std::string helm = find_real_helm(environment, tried);
  tried.push_back(helm);
  setenv(tried_variable, io::join(tried, ":").c_str(), 1); // NOLINT(concurrency-mt-unsafe)

  // Helm gives its first argument to plugins as HELM_BIN.
  io::Strings words{helm};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(helm.c_str(), pointers.data());
  throw io::Error(io::Fault::system,
                  fmt::format("cannot start {}: {}", helm, io::errno_text(errno)),
                  "Put a Helm for this machine on the PATH.");
}

} // namespace reconcile
