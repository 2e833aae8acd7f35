#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

// As much of a cluster as explains why pods do not run. Objects keep only what the checks read.
struct ClusterSnapshot {
  using ByPath = std::map<std::string, io::Value>;

  io::Time now;
  // Trouble that shows no cause counts only once it has lasted this long.
  io::Duration grace{};

  std::string upgrade; // The name of Harvester's unfinished one, if any.
  bool is_upgrading = false;
  bool has_pods = false; // Whether they could be read.
  ByPath unready_nodes;
  std::vector<io::Value> pods;      // Those that are neither ready nor done.
  std::vector<io::Value> workloads; // Those that lack pods, each with its `kind`.
  // Each is nothing if it could not be read.
  std::optional<ByPath> claims;
  std::optional<ByPath> storage_classes;
  ByPath nfs_volumes;
  std::map<std::string, std::vector<io::Value>> warnings; // By KIND/PATH, the latest last.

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
