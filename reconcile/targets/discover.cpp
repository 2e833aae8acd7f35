#include "reconcile/targets/discover.hpp"

#include <fmt/core.h>
#include <functional>

#include "chartcache/base/unicode.hpp"
#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/rancher/upgrade_jobs.hpp"
#include "reconcile/rancher/upgrade_plan.hpp"
#include "reconcile/targets/parse.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

constexpr std::chrono::seconds route_timeout{4};
constexpr const char* how_to_give_targets = "Give a targets file or a harvester-release.yaml with "
                                            "-f, or versions with --target RELEASE=VERSION.";

// A running upgrade, and where it serves the new ISO's release file.
struct UpgradeRepository {
  std::string name;
  std::string service;
  std::string path;
  std::string from; // Harvester's versions, as far as the Upgrade names them yet.
  std::string to;

  UpgradeState state() const { return {UpgradeState::Is::running, name, from, to}; }
};

std::optional<UpgradeRepository> find_running_upgrade(ClusterReader& reader) {
  if (const auto upgrade = read_unfinished_upgrade(reader); upgrade && upgrade->is_running) {
    return UpgradeRepository{upgrade->name, "upgrade-repo-" + upgrade->name,
                             "/harvester-iso/harvester-release.yaml", upgrade->previous_version,
                             upgrade->release().version};
  }
  if (const auto plan = read_running_upgrade_plan(reader))
    return UpgradeRepository{*plan, *plan + "-repo", "/harvester-release.yaml"};
  return std::nullopt;
}

std::string download(const io::HttpPeer& peer, io::Progress& progress) {
  const io::HttpResponse response = io::HttpClient(peer, progress)
                                        .send({.url = peer.url,
                                               .size_limit = io::mebibytes(8),
                                               .first_byte_timeout = peer.first_byte_timeout});
  if (response.ok()) return io::decode_text(response.body);
  throw Error(Fault::connection,
              fmt::format("{} answered HTTP {}", peer.url.display(), response.status));
}

// A node has no cluster DNS. The API server's proxy works from anywhere, and the ClusterIP from a
// node or a pod.
std::string read_release_file(Api& api, const UpgradeRepository& upgrade, io::HttpPeer direct,
                              io::Progress& progress) {
  const Resource services{"v1", "services", harvester_namespace};
  const std::string& name = upgrade.service;
  const auto service = api.get(services, name);
  const auto& ports = service ? (*service)["spec"]["ports"].items() : std::vector<io::Value>();
  if (!service || ports.empty())
    throw Error(Fault::connection, fmt::format("there is no Service {} yet", name));
  const std::string& port = ports.front()["port"].text();
  std::string by_proxy;
  try {
    return io::decode_text(
        api.sibling(route_timeout)
            ->read_raw(fmt::format("{}:{}/proxy{}", services.path(name), port, upgrade.path)));
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    by_proxy = error.what();
  }
  const std::string& address = (*service)["spec"]["clusterIP"].text();
  direct.url = io::Url::parse(
      fmt::format("http://{}:{}{}", io::contains(address, ":") ? "[" + address + "]" : address,
                  port, upgrade.path));
  direct.first_byte_timeout = route_timeout;
  direct.environment.variables["NO_PROXY"] = "*";
  return io::during(by_proxy + "; and at its ClusterIP",
                    [&] { return download(direct, progress); });
}

TargetSet from_release_file(const std::string& text, const std::string& upgrade) {
  try {
    return parse_targets(text, "upgrade " + upgrade);
  } catch (const Error& error) {
    throw Error(Fault::input, fmt::format("cannot understand the release file of {}", error.what()),
                "Give a correct harvester-release.yaml with -f, or the versions with --target "
                "RELEASE=VERSION.");
  }
}

TargetSet from_settings(ClusterReader& reader) {
  const io::Value objects = rancher::read_setting_objects(reader);
  rancher::Settings settings = rancher::settings_in(objects);
  TargetSet set{.origin = settings.version.empty()
                              ? "Rancher's settings"
                              : fmt::format("Rancher {}'s settings", settings.version)};
  set.ranchers_settings = objects;
  auto& others = set.other_system_charts.emplace();
  const bool only_webhook = !settings.pins.empty() && rancher::is_downstream(reader);
  for (const auto& chart : rancher::system_charts) {
    const auto* pin = settings.pin_for(chart.id());
    if (pin == nullptr || (only_webhook && !chart.is_webhook)) continue;
    (chart.is_awaited ? set.targets : others).push_back(rancher::target_for(chart.id(), *pin));
  }
  if (const auto id =
          only_webhook ? rancher::pin_upgrade_controller(reader, settings) : std::nullopt)
    others.push_back(rancher::target_for(*id, *settings.pin_for(*id)));
  if (!set.targets.empty()) return set;
  if (objects.members().empty() && !rancher::may_be_installed(reader))
    throw NoTargets("no targets: nothing says which versions are wanted");
  throw NoTargets(
      "no targets: neither a Harvester upgrade nor Rancher's settings name any on this cluster",
      how_to_give_targets);
}

std::string read_release_file(Dump& dump, const UpgradeRepository& upgrade) {
  std::string trouble = "the dump has no log of its Jobs that shows the file";
  for (const auto& pod : last_pods_of_upgrade(dump, upgrade.name)) {
    try {
      std::string text = release_file_in_log(dump.start_of_log(
          harvester_namespace, pod["metadata"]["name"].text(), upgrade_container));
      if (!text.empty()) return text;
    } catch (const NotCollected& error) {
      trouble = error.what();
    }
  }
  throw NotCollected(trouble);
}

TargetSet targets_during(const UpgradeRepository& upgrade,
                         const std::function<std::string()>& read_file, ClusterReader& reader,
                         IfOutOfReach if_out_of_reach) {
  std::optional<std::string> text;
  std::string trouble;
  try {
    text = read_file();
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    trouble = error.what();
  }
  if (text) {
    TargetSet set = from_release_file(*text, upgrade.name);
    set.upgrade = upgrade.state();
    return set;
  }
  const std::string message =
      fmt::format("the release file of upgrade {} cannot be reached", upgrade.name);
  if (if_out_of_reach == IfOutOfReach::fail) throw Error(Fault::busy, message + ": " + trouble);

  TargetSet set = io::during(message, [&] { return from_settings(reader); });
  set.upgrade = upgrade.state();
  for (auto& target : set.targets)
    target.match = Target::Match::exact; // As Harvester will want them.
  set.findings.push_back(
      {.id = "release-file-unreachable",
       .severity = Severity::warning,
       .subject = fmt::format("{}/{}", harvester_namespace, upgrade.name),
       .message = "The upgrade's release file cannot be reached, so Rancher's settings are used as "
                  "the exact targets. Harvester may be waiting for others.",
       .evidence = trouble,
       .fix = "Give the new ISO's harvester-release.yaml with -f."});
  return set;
}

TargetSet targets_in(Dump& dump) {
  std::optional<UpgradeRepository> upgrade;
  try {
    upgrade = find_running_upgrade(dump);
  } catch (const NotCollected& error) {
    TargetSet set = from_settings(dump);
    set.findings.push_back(
        {.id = "check-not-run",
         .severity = Severity::note,
         .message = fmt::format("Not checked, {}: whether a running upgrade has other targets.",
                                why_not_checked(error))});
    return set;
  }
  if (!upgrade) return from_settings(dump);
  const auto read_file = [&] { return read_release_file(dump, *upgrade); };
  try {
    return targets_during(*upgrade, read_file, dump, IfOutOfReach::use_ranchers_settings);
  } catch (const Error& error) {
    if (error.fault() != Fault::usage) throw;
    throw NotCollected("the dump does not show the targets of upgrade " + upgrade->name);
  }
}

UpgradeState upgrade_state(const TargetSet& given, ClusterReader& reader,
                           const std::function<std::string(const UpgradeRepository&)>& read_file) {
  UpgradeState state;
  std::optional<UpgradeRepository> upgrade;
  if (try_reading([&] { upgrade = find_running_upgrade(reader); })) return state;
  if (!upgrade) {
    state.is = UpgradeState::Is::idle;
    try_reading([&] { state.from = read_harvester_version(reader); });
    return state;
  }
  state = upgrade->state();
  // The file is often given because it is out of reach, and then each try takes seconds.
  if (!state.to.empty() && given.harvester && given.harvester->version == state.to) return state;
  try {
    TargetSet running = from_release_file(read_file(*upgrade), upgrade->name);
    state.targets = std::move(running.targets);
    if (running.harvester) state.to = running.harvester->version;
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
  }
  return state;
}

} // namespace

bool is_upgrade_running(ClusterReader& reader) { return find_running_upgrade(reader).has_value(); }

UpgradeState read_upgrade_state(const TargetSet& given, Api& api, io::HttpPeer direct,
                                io::Progress& progress) {
  return upgrade_state(given, api, [&](const UpgradeRepository& upgrade) {
    return read_release_file(api, upgrade, std::move(direct), progress);
  });
}

UpgradeState read_upgrade_state(const TargetSet& given, Dump& dump) {
  return upgrade_state(given, dump, [&](const UpgradeRepository& upgrade) {
    return read_release_file(dump, upgrade);
  });
}

TargetSet discover_targets(Api& api, io::HttpPeer direct, IfOutOfReach if_out_of_reach,
                           io::Progress& progress) {
  const auto upgrade = find_running_upgrade(api);
  if (!upgrade) return from_settings(api);
  const auto read_file = [&] {
    return read_release_file(api, *upgrade, std::move(direct), progress);
  };
  return targets_during(*upgrade, read_file, api, if_out_of_reach);
}

TargetSet discover_targets(Dump& dump) {
  TargetSet targets;
  if (const auto denial = try_reading([&] { targets = targets_in(dump); }))
    throw NotCollected(denial->message, how_to_give_targets);
  return targets;
}

TargetSet download_targets(const io::HttpPeer& peer, const DefaultNamespace& default_ns,
                           io::Progress& progress) {
  const std::string text = io::during(
      "--file", [&] { return download(peer, progress); },
      "Check the address, or give a local file.");
  return parse_targets(text, peer.url.display(), default_ns);
}

} // namespace reconcile
