#include "reconcile/rancher/settings.hpp"

#include "chartcache/base/unicode.hpp"

namespace reconcile::rancher {
namespace {

using io::Value;

std::string value_of(const Value& setting) {
  return io::printable_line(
      io::trim((setting["value"].text().empty() ? setting["default"] : setting["value"]).text()));
}

std::optional<Pin> pin_in(const Value& settings, const SystemChart& chart) {
  for (const bool minimum : {true, false}) {
    const std::string name = std::string(chart.setting) + (minimum ? "-min-version" : "-version");
    const Value& setting = settings[name];
    const auto version = chartcache::Version::try_parse(value_of(setting));
    if (!version) continue;
    // Rancher's own values come from its image, as variables or as defaults.
    const bool by_hand =
        setting["source"].text() != "env" && value_of(setting) != setting["default"].text();
    return Pin{name, *version, minimum || chart.is_minimum, by_hand};
  }
  return std::nullopt;
}

} // namespace

Settings read_settings(ClusterReader& reader) {
  Value settings = Value::map();
  reader.for_each({"management.cattle.io/v3", "settings"}, {}, [&](const Value& object) {
    settings.append(object["metadata"]["name"].text(), object);
  });
  Settings found{.version = value_of(settings["server-version"])};
  for (const auto& chart : system_charts) {
    if (const auto pin = pin_in(settings, chart)) found.pins.emplace(chart.id(), *pin);
  }
  return found;
}

} // namespace reconcile::rancher
