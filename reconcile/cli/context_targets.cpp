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

namespace {

bool may_be_of_an_upgrade(const TargetSet& set) {
  return std::ranges::any_of(set.targets, rancher::is_awaited, &Target::id);
}

// The others work where there is no cluster.
bool reads_releases(const Options& options) {
  return options.from_list.empty() && options.command != "fetch" && options.command != "bundle";
}

} // namespace

DefaultNamespace Context::default_namespace() const {
  return {policy_.scope, namespace_from_helm(options_, environment_)};
}

TargetSet Context::targets(IfOutOfReach if_out_of_reach) {
  try {
    TargetSet set = find_targets([this]() -> Api& { return cluster().api; }, if_out_of_reach);
    return options_.from_dump.empty() ? set : saved().without_unrecorded(std::move(set));
  } catch (const NoTargets& error) {
    const Fix fix{error.remedy(), "To see which releases are stuck:", list_of_releases()};
    throw NoTargets(error.what(), fix.text(command_printer()));
  }
}

TargetSet Context::targets_on(Cluster& cluster) {
  return find_targets([&]() -> Api& { return cluster.api; }, IfOutOfReach::use_ranchers_settings);
}

TargetSet Context::find_targets(const std::function<Api&()>& api, IfOutOfReach if_out_of_reach) {
  const auto selected = [&](TargetSet set) {
    if (options_.all_system_charts) set = with_all_system_charts(std::move(set));
    return select_targets(std::move(set), options_.targets, options_.only, default_namespace());
  };
  const io::HttpPeer direct{.environment = environment_, .stall_timeout = policy_.request_timeout};
  const bool is_live = options_.from_dump.empty();
  if (const auto& given = given_targets()) {
    TargetSet set = selected(*given);
    if (may_be_of_an_upgrade(*given) && reads_releases(options_)) {
      set.upgrade = is_live ? read_upgrade_state(set, api(), direct, console_)
                            : read_upgrade_state(set, saved().dump());
    }
    return set;
  }
  if (!options_.from_list.empty()) {
    throw Error(Fault::usage, "a listing does not say which versions are wanted",
                "Give them with -f or --target.");
  }
  if (rancher::is_out_of_scope(policy_.scope))
    throw NoTargets("no targets: nothing says which versions are wanted in " + policy_.scope);
  TargetSet set = is_live ? discover_targets(api(), direct, if_out_of_reach, console_)
                          : discover_targets(saved().dump());
  set.is_discovered = true;
  return selected(std::move(set));
}

const std::optional<TargetSet>& Context::given_targets() {
  if (!has_read_given_targets_) {
    given_targets_ = read_given_targets();
    has_read_given_targets_ = true;
  }
  return given_targets_;
}

std::optional<TargetSet> Context::read_given_targets() {
  const std::string& file = options_.file;
  if (file.starts_with("http://") || file.starts_with("https://")) {
    if (is_offline())
      throw Error(Fault::usage, "--offline does not download a targets file", "Give a local one.");
    return download_targets(chartcache::peer_at(file, anonymous_access()), default_namespace(),
                            console_);
  }
  if (!file.empty())
    return parse_targets(io::read_text(file), io::name_of_input(file), default_namespace());
  if (!options_.targets.empty() && !options_.all_system_charts) return TargetSet();
  for (const auto& address : repositories()) {
    const io::Path path = chartcache::local_path_of(address);
    if (address == catalog_source_name || !io::is_file(path) || chartcache::is_chart_file(path))
      continue;
    TargetSet set = parse_targets(
        chartcache::ChartBundle::read(path).files.at(chartcache::ChartBundle::targets_file),
        "the bundle " + address);
    set.is_from_bundle = true;
    return set;
  }
  return std::nullopt;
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
