// The part of Context that finds the targets.

#include "chartcache/source/chart_file.hpp"
#include "chartcache/store/bundle.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/scope.hpp"
#include "reconcile/helm/listing.hpp"
#include "reconcile/rancher/pod_charts.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/targets/namespaces.hpp"
#include "reconcile/targets/parse.hpp"
#include "reconcile/targets/select.hpp"

namespace reconcile {

using io::Error;
using io::Fault;

DefaultNamespace Context::default_namespace() const {
  return {policy_.scope, namespace_from_helm(options_, environment_)};
}

TargetSet Context::targets(IfOutOfReach if_out_of_reach) {
  TargetSet listed = listed_targets(if_out_of_reach);
  if (options_.all_system_charts) listed = with_all_system_charts(std::move(listed));
  TargetSet set =
      select_targets(std::move(listed), options_.targets, options_.only, default_namespace());
  if (options_.from_dump.empty()) return set;
  return saved().without_unrecorded(std::move(set));
}

TargetSet Context::listed_targets(IfOutOfReach if_out_of_reach) {
  const std::string& file = options_.file;
  if (file.starts_with("http://") || file.starts_with("https://")) {
    if (is_offline())
      throw Error(Fault::usage, "--offline does not download a targets file", "Give a local one.");
    return download_targets(chartcache::peer_at(file, anonymous_access()), default_namespace(),
                            console_);
  }
  if (!file.empty())
    return parse_targets(io::read_text(file), io::name_of_input(file), default_namespace());
  if (!options_.targets.empty() && !options_.all_system_charts) return {};
  for (const auto& address : repositories()) {
    const io::Path path = chartcache::local_path_of(address);
    if (address == catalog_source_name || !io::is_file(path) || chartcache::is_chart_file(path))
      continue;
    return parse_targets(
        chartcache::ChartBundle::read(path).files.at(chartcache::ChartBundle::targets_file),
        "the bundle " + address);
  }
  if (!options_.from_list.empty()) {
    throw Error(Fault::usage, "a listing does not say which versions are wanted",
                "Give them with -f or --target.");
  }
  try {
    TargetSet set = discovered_targets(if_out_of_reach);
    set.is_discovered = true;
    return set;
  } catch (const NoTargets& error) {
    const Fix fix{error.remedy(), "To see which releases are stuck:", list_of_releases()};
    throw NoTargets(error.what(), fix.text(command_writer()));
  }
}

TargetSet Context::discovered_targets(IfOutOfReach if_out_of_reach) {
  if (rancher::is_out_of_scope(policy_.scope))
    throw NoTargets("no targets: nothing says which versions are wanted in " + policy_.scope);
  if (!options_.from_dump.empty()) return discover_targets(saved().dump());
  return discover_targets(cluster().api,
                          {.environment = environment_, .stall_timeout = policy_.request_timeout},
                          if_out_of_reach, console_);
}

Command Context::list_of_releases() {
  if (!options_.from_dump.empty()) return own_command({"list", "--from-dump", options_.from_dump});
  // An account whose context names a namespace often may see no other.
  const bool has_namespace = !policy_.scope.empty() || !cluster().api.connection().ns.empty();
  return has_namespace ? own_command({"list"}) : own_command({"list", "-A"});
}

std::vector<Release> Context::listing() const {
  const std::string text = io::read_text(options_.from_list);
  return io::during(
      io::name_of_input(options_.from_list), [&] { return parse_listing(text); },
      "Save it again with `helm list -A -o json`.");
}

} // namespace reconcile
