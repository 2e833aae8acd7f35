#pragma once

#include <optional>
#include <string>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

constexpr const char* harvester_namespace = "harvester-system";

// Harvester's latest Upgrade.
struct HarvesterUpgrade {
  std::string name;
  std::string previous_version;
  std::string repo_info; // YAML, with the release file under `release`; empty at first.
  io::Strings failures;  // What its conditions and its nodes report.
  bool is_running = false;
  bool is_at_nodes = false; // It drains and reboots them in turn.
  bool skips_version_check = false;
};

// Nothing if there is none, or if it has succeeded.
std::optional<HarvesterUpgrade> read_unfinished_upgrade(ClusterReader& reader);

// Empty on a cluster that is no Harvester.
std::string read_harvester_version(ClusterReader& reader);

HarvesterRelease harvester_release_in(const io::Value& release_file);

} // namespace reconcile
