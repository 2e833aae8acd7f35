#include "reconcile/rancher/harvester.hpp"

#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"

#include <algorithm>

namespace reconcile {
namespace {

constexpr const char* api_version = "harvesterhci.io/v1beta1";

std::string word_in(const io::Value& value) { return io::printable_line(io::trim(value.text())); }

io::Strings failures_in(const io::Value& status) {
  io::Strings failures;
  const auto add = [&](const std::string& what, const io::Value& state) {
    failures.push_back(what + ": " + state["reason"].text() + " " + state["message"].text());
  };
  for (const auto& condition : status["conditions"].items()) {
    // The user may turn the upgrade's logging off, which leaves LogReady False.
    if (condition["status"].text() == "False" && condition["reason"].text() != "Disabled")
      add(condition["type"].text(), condition);
  }
  for (const auto& [node, state] : status["nodeStatuses"].members()) {
    if (state["state"].text() == "Failed") add("node " + node, state);
  }
  return failures;
}

std::optional<io::Time> last_step_of(const io::Value& upgrade) {
  auto last = io::parse_time(upgrade["metadata"]["creationTimestamp"].text());
  for (const auto& condition : upgrade["status"]["conditions"].items())
    last = std::max(last, io::parse_time(condition["lastUpdateTime"].text()));
  return last;
}

HarvesterUpgrade upgrade_in(const io::Value& object) {
  const io::Value& metadata = object["metadata"];
  const std::string skip =
      io::lowercase(metadata["annotations"]["harvesterhci.io/skip-version-check"].text());
  const std::string state = word_in(metadata["labels"]["harvesterhci.io/upgradeState"]);
  HarvesterUpgrade upgrade{.name = metadata["name"].text(),
                           .state = state,
                           .state_since = last_step_of(object),
                           .previous_version = word_in(object["status"]["previousVersion"]),
                           .repo_info = object["status"]["repoInfo"].text(),
                           .failures = failures_in(object["status"]),
                           .is_running = state != "Failed",
                           .is_at_nodes = state == "UpgradingNodes",
                           .skips_version_check = skip == "true" || skip == "t" || skip == "1"};
  for (const auto& [node, status] : object["status"]["nodeStatuses"].members())
    upgrade.nodes[node] = word_in(status["state"]);
  return upgrade;
}

} // namespace

HarvesterRelease HarvesterUpgrade::release() const {
  try {
    return harvester_release_in(io::parse_yaml(repo_info)["release"]);
  } catch (const io::Error&) {
    return {};
  }
}

std::optional<HarvesterUpgrade> read_unfinished_upgrade(ClusterReader& reader) {
  std::optional<HarvesterUpgrade> found;
  const Selection latest{
      .labels = "harvesterhci.io/latestUpgrade=true,harvesterhci.io/upgradeState!=Succeeded"};
  reader.for_each({api_version, "upgrades", harvester_namespace}, latest,
                  [&](const io::Value& upgrade) {
                    if (!found || !found->is_running) found = upgrade_in(upgrade);
                  });
  return found;
}

std::string read_harvester_version(ClusterReader& reader) {
  const auto setting = reader.get(Resource{api_version, "settings"}, "server-version");
  return setting ? word_in((*setting)["value"]) : "";
}

HarvesterRelease harvester_release_in(const io::Value& release_file) {
  return {word_in(release_file["harvester"]), word_in(release_file["minUpgradableVersion"])};
}

bool is_at_least(const HarvesterRelease& release, std::string_view version) {
  const auto own = chartcache::Version::try_parse(release.version);
  return !own || compare(*own, chartcache::Version::parse(version)) != chartcache::Order::older;
}

Command hook_ahead_of_upgrade() {
  // Harvester can take hours to download its ISO and get as far as Rancher.
  return own_command({"hook", "--wait-for-upgrade", "24h", "--deadline", "6h"});
}

std::string see_harvester_issue(int number) {
  return "See https://github.com/harvester/harvester/issues/" + std::to_string(number);
}

} // namespace reconcile
