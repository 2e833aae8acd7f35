#include "reconcile/rancher/harvester.hpp"

#include "chartcache/base/unicode.hpp"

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
    if (condition["status"].text() == "False") add(condition["type"].text(), condition);
  }
  for (const auto& [node, state] : status["nodeStatuses"].members()) {
    if (state["state"].text() == "Failed") add("node " + node, state);
  }
  return failures;
}

} // namespace

std::optional<HarvesterUpgrade> read_unfinished_upgrade(ClusterReader& reader) {
  std::optional<HarvesterUpgrade> found;
  const Selection latest{
      .labels = "harvesterhci.io/latestUpgrade=true,harvesterhci.io/upgradeState!=Succeeded"};
  reader.for_each(
      {api_version, "upgrades", harvester_namespace}, latest, [&](const io::Value& upgrade) {
        if (found && found->is_running) return;
        const io::Value& metadata = upgrade["metadata"];
        const std::string skip =
            io::lowercase(metadata["annotations"]["harvesterhci.io/skip-version-check"].text());
        const std::string& state = metadata["labels"]["harvesterhci.io/upgradeState"].text();
        found = {.name = metadata["name"].text(),
                 .previous_version = word_in(upgrade["status"]["previousVersion"]),
                 .repo_info = upgrade["status"]["repoInfo"].text(),
                 .failures = failures_in(upgrade["status"]),
                 .is_running = state != "Failed",
                 .is_at_nodes = state == "UpgradingNodes",
                 .skips_version_check = skip == "true" || skip == "t" || skip == "1"};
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

} // namespace reconcile
