
#include "chartcache/base/yaml_writer.hpp"
#include "reconcile/targets/parse.hpp"

namespace reconcile {

std::string write_targets(const TargetSet& set) {
  io::Value releases = io::Value::list();
  for (const auto& target : set.targets) {
    io::Value entry =
        io::Value::map({{"name", target.id.name},
                        {"namespace", target.id.ns},
                        {"chart", target.chart},
                        {"version", target.version.text()},
                        {"policy", target.match == Target::Match::minimum ? "minimum" : "exact"}});
    if (!target.app_version.empty()) entry.append("appVersion", target.app_version);
    if (target.if_installed) entry.append("ifInstalled", true);
    if (target.pin) entry.append("sha256", target.pin->hex());
    releases.append(std::move(entry));
  }
  io::Value file = io::Value::map({{"format", targets_format}});
  if (!set.rancher_version.empty()) file.append("rancher", set.rancher_version);
  if (set.harvester && !set.harvester->version.empty())
    file.append("harvester", set.harvester->version);
  if (set.harvester && !set.harvester->minimum_source.empty())
    file.append("minUpgradableVersion", set.harvester->minimum_source);
  file.append("releases", std::move(releases));
  return io::to_yaml(file);
}

} // namespace reconcile
