#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "chartcache/chart/digest.hpp"
#include "chartcache/chart/version.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// The version that one release should be at.
struct Target {
  enum class Match { exact, minimum };

  ReleaseId id;
  std::string chart;
  chartcache::Version version;
  std::string app_version; // Empty if any is accepted.
  std::optional<chartcache::Sha256> pin;
  Match match = Match::exact;
  bool is_chart_guessed = false; // From the release's name. The deployed chart's name wins.
  bool if_installed = false;     // Where the release does not exist, it is no target.

  bool is_met_by(const chartcache::Version& candidate) const {
    const chartcache::Order order = compare(candidate, version);
    return order == chartcache::Order::same ||
           (order == chartcache::Order::newer && match == Match::minimum);
  }
};

// What a harvester-release.yaml says of Harvester itself.
struct HarvesterRelease {
  std::string version;
  std::string minimum_source; // Empty where any version may be upgraded to it.
};

// What the cluster says of Harvester's upgrade.
struct UpgradeState {
  enum class Is { unknown, idle, running };

  Is is = Is::unknown;
  std::string name; // Of the one that runs.
  // Harvester's versions, where they are known. With no upgrade, `from` is the one that it has now.
  std::string from;
  std::string to;
  std::vector<Target> targets; // Of the running upgrade's release file, if that was read.

  bool is_idle() const { return is == Is::idle; }
  bool is_running() const { return is == Is::running; }
};

struct TargetSet {
  std::vector<Target> targets;  // In the order of upgrade.
  std::vector<Target> left_out; // By --only or -n.
  // Rancher's other system charts, where the targets' source names them too.
  std::optional<std::vector<Target>> other_system_charts;
  std::string origin;          // Where they came from, for the user.
  std::string rancher_version; // The Rancher that they belong to, if their file names one.
  std::string fingerprint;     // The same for the same targets, whatever --only leaves out.
  bool is_discovered = false;  // The cluster named them, and not the user.
  bool is_from_bundle = false;
  std::optional<HarvesterRelease> harvester;
  UpgradeState upgrade;
  std::optional<io::Value> ranchers_settings; // As they were read, if the targets came from them.
  Findings findings;                          // Met while finding them.

  void keep_only(const std::set<ReleaseId>& ids) {
    const auto is_left_out = [&](const Target& target) { return !ids.contains(target.id); };
    std::ranges::copy_if(targets, std::back_inserter(left_out), is_left_out);
    std::erase_if(targets, is_left_out);
  }
};

} // namespace reconcile
