#pragma once

#include <map>
#include <optional>
#include <string>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

constexpr const char* harvester_namespace = "harvester-system";

// Harvester's latest Upgrade.
struct HarvesterUpgrade {
  std::string name;
  std::string state;                        // Such as UpgradingNodes.
  std::optional<io::Time> state_since;      // When one of its steps last began or ended.
  std::map<std::string, std::string> nodes; // The state of each, such as Pre-drained.
  std::string previous_version;
  std::string repo_info; // YAML, with the release file under `release`; empty at first.
  io::Strings failures;  // What its conditions and its nodes report.
  bool is_running = false;
  bool is_at_nodes = false; // It drains and reboots them in turn.
  bool skips_version_check = false;

  // Its version is empty until the ISO is there.
  HarvesterRelease release() const;
};

// Nothing if there is none, or if it has succeeded.
std::optional<HarvesterUpgrade> read_unfinished_upgrade(ClusterReader& reader);

// Empty on a cluster that is no Harvester.
std::string read_harvester_version(ClusterReader& reader);

HarvesterRelease harvester_release_in(const io::Value& release_file);

// Whether it is this version or a later one. A build such as master-1a2b3c is taken to be new.
bool is_at_least(const HarvesterRelease& release, std::string_view version);

// `hook`, for an upgrade that has not started yet.
Command hook_ahead_of_upgrade();

// A sentence that points to an issue in Harvester's tracker.
std::string see_harvester_issue(int number);

} // namespace reconcile
