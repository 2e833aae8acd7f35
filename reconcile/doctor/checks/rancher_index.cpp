#include "reconcile/doctor/checks/harvester.hpp"

#include <fmt/core.h>

namespace reconcile {

std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::IndexEntry>& index, io::Time now) {
  io::Strings listed;
  for (const auto& listing : index) {
    const auto version = chartcache::Version::try_parse(listing.version);
    if (listing.name != target.chart || !version) continue;
    if (target.is_met_by(*version)) return std::nullopt;
    listed.push_back(listing.version);
  }
  return Finding{
      .id = "rancher-index-stale",
      .subject = target.id.text(),
      .message = fmt::format("Rancher's chart index lacks {} {}, so Rancher cannot install it. "
                             "Other charts wait behind it.",
                             target.chart, target.version.text()),
      .evidence = listed.empty()
                      ? "it lists no version"
                      : "it lists " +
                            io::join(chartcache::nearest_versions(target.version, listed, 3), ", "),
      .fix = {"Ask Rancher to read its catalog again. If that does not help, use `apply`, which "
              "needs no index:",
              kubectl_command({"patch", "clusterrepo", "rancher-charts", "--type", "merge", "-p",
                               R"({"spec":{"forceUpdate":")" + io::format_time(now) + "\"}}"})}};
}

} // namespace reconcile
