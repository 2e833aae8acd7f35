#pragma once

#include <map>
#include <optional>
#include <string>

#include "reconcile/doctor/checks/managed_charts.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// The checks of what Fleet and Harvester deploy. Each adds to `findings` as it reads, and is false
// where the cluster has no such API.
class FleetChecks {
 public:
  FleetChecks(ClusterReader& reader, const ClusterSnapshot& snapshot, Findings& findings)
      : reader_(reader), snapshot_(snapshot), findings_(findings) {}

  bool look_at_agent();
  bool look_at_bundles();
  bool look_at_managed_charts(); // After the bundles.
  bool look_at_addons();

 private:
  std::optional<MadeBundle> bundle_of(const std::string& chart);
  void look_at_old_monitoring();
  void add(std::optional<Finding> finding);

  ClusterReader& reader_;
  const ClusterSnapshot& snapshot_;
  Findings& findings_;
  std::map<std::string, MadeBundle> bundles_; // By their ManagedChart.
};

// Points to Harvester's own issue, where it has one about this trouble with Fleet's charts.
void mention_harvester_issue(Finding& finding);

} // namespace reconcile
