#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/helm/history.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

using LogExplainer = std::function<Findings(const std::string& log)>;

// A container whose log may say why an upgrade stands still.
struct SuspectLog {
  std::string ns;
  std::string pod;
  std::string container;
  Severity gravest = Severity::warning; // What a log shows may have passed.
  Mask mask;                            // Of the release whose Helm writes there.
};

// Of the unfinished upgrade's Jobs that have failed or still run.
std::vector<SuspectLog> logs_of_upgrade(ClusterReader& reader, History& history,
                                        const ClusterSnapshot& snapshot);
// Of Rancher's last run of Helm on each release, if it failed and nothing was deployed since.
std::vector<SuspectLog> logs_of_failed_operations(ClusterReader& reader, History& history);

Findings explain_suspect(const SuspectLog& log, ClusterReader& reader, const LogExplainer& explain);

} // namespace reconcile
