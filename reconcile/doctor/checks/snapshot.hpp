#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/rancher/harvester.hpp"
#include <set>

namespace reconcile {

// As much of a cluster as explains why pods do not run. Objects keep only what the checks read.
struct ClusterSnapshot {
  using ByPath = std::map<std::string, io::Value>;

  io::Time now;
  // Trouble that shows no cause counts only once it has lasted this long.
  io::Duration grace{};

  bool knows_upgrade = false;              // Whether `upgrade` tells if one is running.
  std::optional<HarvesterUpgrade> upgrade; // The unfinished one.
  // By node, when one of that upgrade's Jobs last began or ended there.
  std::map<std::string, io::Time> last_node_step;
  bool has_nodes = false; // Whether they could be read.
  bool has_pods = false;
  ByPath unready_nodes;
  io::Strings cordoned_nodes;
  std::vector<io::Value> pods;      // Those that are neither ready nor done.
  std::vector<io::Value> workloads; // Those that lack pods, each with its `kind`.
  ByPath stateful_sets;             // Those that lack ready pods.
  // Each is nothing if it could not be read.
  std::optional<ByPath> claims;
  std::optional<ByPath> storage_classes;
  std::optional<std::set<ReleaseId>> releases;
  ByPath nfs_volumes;
  std::map<std::string, std::vector<io::Value>> warnings; // By KIND/PATH, the latest last.

  bool is_upgrading() const { return upgrade && upgrade->is_running; }
  bool is_known_to_be_idle() const { return knows_upgrade && !is_upgrading(); }
  // Whether the object belongs to the unfinished upgrade.
  bool is_upgrades(const io::Value& object) const {
    return upgrade &&
           object["metadata"]["labels"]["harvesterhci.io/upgrade"].text() == upgrade->name;
  }

  bool has_lasted(const io::Value& timestamp) const {
    const io::Duration age = now - io::parse_time(timestamp.text()).value_or(io::Time());
    return std::max(age, io::Duration::zero()) >= grace;
  }

  std::vector<io::Value> warnings_about(const std::string& kind, const std::string& path) const {
    const auto found = warnings.find(kind + "/" + path);
    return found == warnings.end() ? std::vector<io::Value>() : found->second;
  }
};

} // namespace reconcile
