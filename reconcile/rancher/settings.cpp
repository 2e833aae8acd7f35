#include "reconcile/rancher/settings.hpp"

#include <algorithm>

#include "chartcache/base/unicode.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile::rancher {
namespace {

using io::Value;

std::string value_of(const Value& setting) {
  return io::printable_line(
      io::trim((setting["value"].text().empty() ? setting["default"] : setting["value"]).text()));
}

std::optional<Pin> pin_in(const Value& settings, const SystemChart& chart,
                          std::string_view prefix) {
  for (const bool minimum : {true, false}) {
    const std::string name = std::string(prefix) + (minimum ? "-min-version" : "-version");
    const Value& setting = settings[name];
    const auto version = chartcache::Version::try_parse(value_of(setting));
    if (!version) continue;
    // Rancher's own values come from its image, as variables or as defaults.
    const bool by_hand =
        setting["source"].text() != "env" && value_of(setting) != setting["default"].text();
    return Pin{name, *version, minimum || chart.is_minimum, by_hand, &chart};
  }
  return std::nullopt;
}

} // namespace

Value read_setting_objects(ClusterReader& reader) {
  Value settings = Value::map();
  reader.for_each({"management.cattle.io/v3", "settings"}, {}, [&](const Value& object) {
    settings.append(object["metadata"]["name"].text(), object);
  });
  return settings;
}

Settings settings_in(const Value& settings) {
  Settings found{.version = value_of(settings["server-version"]),
                 .operation_timeout =
                     value_of(settings["system-managed-charts-operation-timeout"])};
  for (const auto& chart : system_charts) {
    for (const auto prefix : {chart.setting, chart.old_setting}) {
      if (const auto pin = pin_in(settings, chart, prefix)) found.pins.emplace(chart.id(), *pin);
    }
  }
  return found;
}

bool may_be_installed(ClusterReader& reader) {
  bool may_be = true;
  try_reading([&] {
    may_be = std::ranges::any_of(
        api_groups, [&](const char* group) { return !reader.versions_of(group).empty(); });
  });
  return may_be;
}

void read_if_installed(ClusterReader& reader, const std::function<void()>& read) {
  if (const auto denial = try_reading(read); denial && may_be_installed(reader)) denial->raise();
}

bool is_downstream(ClusterReader& reader) {
  const Resource deployments{"apps/v1", "deployments", std::string(system_namespace)};
  try {
    return reader.get(deployments, "cattle-cluster-agent") && !reader.get(deployments, "rancher");
  } catch (const NotCollected&) {
    return false; // Of a dump's targets, those that it has no release for are left out anyway.
  }
}

std::optional<ReleaseId> pin_upgrade_controller(ClusterReader& reader, Settings& settings) {
  const Pin* pin = settings.pin_for(chart_named("system-upgrade-controller")->id());
  const auto agent = pin == nullptr
                         ? std::nullopt
                         : reader.get({"apps/v1", "deployments", std::string(system_namespace)},
                                      "cattle-cluster-agent");
  if (!agent) return std::nullopt;
  for (const auto& container : (*agent)["spec"]["template"]["spec"]["containers"].items()) {
    for (const auto& variable : container["env"].items()) {
      ReleaseId id{std::string(system_namespace), variable["value"].text()};
      if (variable["name"].text() != "CATTLE_SUC_APP_NAME_OVERRIDE" || !is_release_name(id.name))
        continue;
      settings.pins.emplace(id, *pin);
      return id;
    }
  }
  return std::nullopt;
}

Target target_for(const ReleaseId& id, const Pin& pin) {
  const SystemChart& chart = *pin.chart;
  return {.id = id,
          .chart = std::string(chart.chart),
          .version = pin.version,
          .match = pin.is_minimum ? Target::Match::minimum : Target::Match::exact,
          .if_installed = !chart.is_awaited};
}

} // namespace reconcile::rancher
