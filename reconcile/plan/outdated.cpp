#include "reconcile/plan/survey.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

bool names_older_version(const std::string& a, const std::string& b) {
  const auto first = chartcache::Version::try_parse(a);
  const auto second = chartcache::Version::try_parse(b);
  return first && second && compare(*first, *second) == chartcache::Order::older;
}

bool is_of_earlier_harvester(const TargetSet& given) {
  const std::string own = given.harvester ? given.harvester->version : "";
  const UpgradeState& upgrade = given.upgrade;
  return !own.empty() && own != upgrade.to &&
         (own == upgrade.from || names_older_version(own, upgrade.to));
}

// Empty if the targets may well be those of the running upgrade.
std::string difference_from_upgrade(const TargetSet& given) {
  const UpgradeState& upgrade = given.upgrade;
  const bool is_earlier = is_of_earlier_harvester(given);
  for (const auto& target : given.targets) {
    const auto awaited = std::ranges::find(upgrade.targets, target.id, &Target::id);
    if (awaited == upgrade.targets.end()) continue;
    const chartcache::Order order = compare(target.version, awaited->version);
    if (order == chartcache::Order::older || (is_earlier && order != chartcache::Order::same)) {
      return fmt::format("{}: the file has {}, and Harvester waits for {}", target.id.name,
                         target.version.text(), awaited->version.text());
    }
  }
  if (!is_earlier || !upgrade.targets.empty() || !given.harvester) return {};
  return fmt::format("the file is of Harvester {}, and the upgrade {}", given.harvester->version,
                     upgrade.to.empty() ? "starts from there" : "goes to " + upgrade.to);
}

Finding outdated(const TargetSet& given, const std::string& message, const std::string& evidence) {
  return {.id = "targets-outdated",
          .message = message + " A node's /etc/harvester-release.yaml describes the old version "
                               "until that node is upgraded.",
          .evidence = evidence,
          .fix = {"Use the targets that the cluster names:",
                  status_without_given(given.is_from_bundle)}};
}

} // namespace

Command status_without_given(bool is_from_bundle) {
  // Otherwise the command would repeat --repo, and with it the bundle's targets.
  return is_from_bundle ? own_command({"status", "--repo", "cluster"}) : own_command({"status"});
}

std::optional<Finding> check_outdated(const TargetSet& given, const std::string& running_rancher) {
  if (given.is_discovered) return std::nullopt;
  const std::string difference = given.upgrade.is_running() ? difference_from_upgrade(given) : "";
  if (!difference.empty()) {
    return outdated(
        given, fmt::format("These targets are older than those of upgrade {}.", given.upgrade.name),
        difference);
  }
  if (!names_older_version(given.rancher_version, running_rancher)) return std::nullopt;
  return outdated(given, "These targets are older than Rancher.",
                  fmt::format("the file is for Rancher {}, and the cluster runs {}",
                              given.rancher_version, running_rancher));
}

} // namespace reconcile
