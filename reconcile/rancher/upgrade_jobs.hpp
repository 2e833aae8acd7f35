#pragma once

#include <string>
#include <vector>

#include "reconcile/kube/reader.hpp"

namespace reconcile {

// Whether a pod of this name may belong to a Job of Harvester's upgrade.
bool is_upgrade_pod(const std::string& ns, const std::string& pod);

// The newest pod of each of this upgrade's Jobs in harvester-system.
std::vector<io::Value> last_pods_of_upgrade(ClusterReader& reader, const std::string& upgrade);

// Of such a pod.
constexpr const char* upgrade_container = "apply";

// Each of those Jobs prints the new harvester-release.yaml near its start. Empty if `log` lacks it.
std::string release_file_in_log(const std::string& log);

} // namespace reconcile
