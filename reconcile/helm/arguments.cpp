#include "reconcile/helm/arguments.hpp"

#include "chartcache/chart/semver.hpp"

namespace reconcile {
namespace {

void add(io::Strings& arguments, const io::Strings& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

io::Strings write_flags(HelmVersion helm, bool server_side_apply, io::Duration timeout) {
  // With any other limit, Helm deletes old release records.
  io::Strings flags{"--timeout", io::format_duration(timeout), "--history-max", "0"};
  // Else one hand-edited field stops Helm 4 halfway. On other releases it refuses the flag.
  if (helm.major >= 4 && server_side_apply) flags.emplace_back("--force-conflicts");
  return flags;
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

io::Strings dry_run_arguments(const ReleaseId& id) {
  return {"upgrade",        id.name,    "--namespace", id.ns,      "--dry-run=server",
          "--reset-values", "--values", "-",           "--output", "json"};
}

io::Strings upgrade_arguments(HelmVersion helm, const UpgradeOptions& upgrade) {
  io::Strings arguments{"upgrade", upgrade.id.name, "--namespace", upgrade.id.ns};
  // Never --reuse-values, which would keep the old chart's defaults, and so its images.
  add(arguments, upgrade.values == ValuesFrom::standard_input
                     ? io::Strings{"--reset-values", "--values", "-"}
                     : io::Strings{"--reset-then-reuse-values"});
  if (upgrade.wait) arguments.emplace_back("--wait");
  add(arguments, write_flags(helm, upgrade.server_side_apply, upgrade.timeout));
  add(arguments, {"--labels", upgrade.mark.labels()});
  return arguments;
}

// Without --wait: a rollback cannot be stopped without leaving it pending, so it has to be short.
io::Strings rollback_arguments(HelmVersion helm, const ReleaseId& id, const Revision& to,
                               io::Duration timeout) {
  io::Strings arguments{"rollback", id.name, std::to_string(to.number), "--namespace", id.ns};
  add(arguments, write_flags(helm, to.server_side_apply, timeout));
  return arguments;
}

} // namespace reconcile
