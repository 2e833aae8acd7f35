#include "reconcile/rancher/settings.hpp"

#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

using io::Value;

std::string value_of(const Value& setting) {
  return io::printable_line(
      io::trim((setting["value"].text().empty() ? setting["default"] : setting["value"]).text()));
}

std::optional<rancher::Pin> pin_in(const Value& settings, const std::string& product,
                                   bool always_minimum) {
  for (const bool minimum : {true, false}) {
    const std::string name = product + (minimum ? "-min-version" : "-version");
    const Value& setting = settings[name];
    const auto version = chartcache::Version::try_parse(value_of(setting));
    if (!version) continue;
    // Rancher's own values come from its image, as variables or as defaults.
    const bool by_hand =
        setting["source"].text() != "env" && value_of(setting) != setting["default"].text();
    return rancher::Pin{name, *version, minimum || always_minimum, by_hand};
  }
  return std::nullopt;
}

} // namespace

rancher::Settings read_rancher_settings(Api& api) {
  Value settings = Value::map();
  api.for_each({"management.cattle.io/v3", "settings"}, {}, [&](const Value& object) {
    settings.append(object["metadata"]["name"].text(), object);
  });
  return {.version = value_of(settings["server-version"]),
          .fleet = pin_in(settings, "fleet", true),
          .webhook = pin_in(settings, "rancher-webhook", false)};
}

} // namespace reconcile
