#include "reconcile/helm/arguments.hpp"

#include "chartcache/chart/semver.hpp"

namespace reconcile {
namespace {

void add(io::Strings& arguments, const io::Strings& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

// Only what recovery and `undo` need is added.
io::Strings arguments_of_line(const HelmCall& call, const HelmLine& line) {
  io::Strings arguments{line.verb, call.id.name, "--namespace", call.id.ns};
  add(arguments, line.words());
  if (call.action == Action::rollback) arguments.push_back(std::to_string(call.rollback_to));
  if (!call.runs_hooks) arguments.emplace_back("--no-hooks");
  if (call.method == ApplyMethod::client_side_forced) arguments.emplace_back("--server-side=false");
  if (call.mark) add(arguments, {"--labels", call.mark->labels()});
  return arguments;
}

} // namespace

std::optional<HelmVersion> HelmVersion::parse(std::string_view text) {
  text = io::trim(text);
  const auto version = chartcache::Semver::parse(text.substr(0, text.find_first_of("+- \n")));
  if (!version || version->numbers.size() < 2 || !text.starts_with('v')) return std::nullopt;
  const auto major = io::parse_integer(version->numbers[0]);
  const auto minor = io::parse_integer(version->numbers[1]);
  if (!major || !minor) return std::nullopt;
  return HelmVersion{static_cast<int>(*major), static_cast<int>(*minor)};
}

io::Strings dry_run_arguments(const HelmCall& call) {
  io::Strings arguments{call.line ? call.line->verb : "upgrade", call.id.name, "--namespace",
                        call.id.ns};
  add(arguments, call.line ? call.line->for_rehearsal().words()
                           : io::Strings{"--reset-values", "--values", "-"});
  add(arguments, {"--dry-run=server", "--output", "json"});
  return arguments;
}

HelmCall HelmCall::of(const Step& step, const ReleaseId& id, io::Duration timeout) {
  return {id,      step.action, step.revision, step.method, step.runs_hooks,
          timeout, step.shown,  step.line};
}

io::Strings arguments_of(const HelmCall& call) {
  if (call.line) return arguments_of_line(call, *call.line);
  io::Strings arguments;
  if (call.action == Action::uninstall) {
    arguments = {"uninstall", call.id.name, "--namespace", call.id.ns};
  } else if (call.action == Action::rollback) {
    // Without --wait: a rollback cannot be stopped without leaving it pending, so it must be short.
    arguments = {"rollback", call.id.name, std::to_string(call.rollback_to), "--namespace",
                 call.id.ns};
  } else {
    arguments = {"upgrade", call.id.name, "--namespace", call.id.ns};
    // Never --reuse-values, which would keep the old chart's defaults, and so its images.
    add(arguments, call.values == ValuesFrom::standard_input
                       ? io::Strings{"--reset-values", "--values", "-"}
                       : io::Strings{"--reset-then-reuse-values"});
    if (call.wait) arguments.emplace_back("--wait");
  }
  add(arguments, {"--timeout", io::format_duration(call.timeout)});
  if (!call.runs_hooks) arguments.emplace_back("--no-hooks");
  if (call.action == Action::uninstall) return arguments;
  // With any other limit, Helm deletes old release records.
  add(arguments, {"--history-max", "0"});
  // Else one hand-edited field stops Helm 4 halfway.
  if (call.method == ApplyMethod::server_side) arguments.emplace_back("--force-conflicts");
  if (call.method == ApplyMethod::client_side_forced) arguments.emplace_back("--server-side=false");
  if (call.mark) add(arguments, {"--labels", call.mark->labels()});
  return arguments;
}

} // namespace reconcile
