#pragma once

#include <array>
#include <map>
#include <string>

#include "chartcache/chart/version.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile::rancher {

// A cluster that serves neither has no Rancher.
inline constexpr std::array api_groups{"management.cattle.io", "catalog.cattle.io"};

// The version that a running Rancher wants for one of its system charts.
struct Pin {
  std::string setting;
  chartcache::Version version;
  bool is_minimum = false;
  bool is_set_by_hand = false;
  const SystemChart* chart = nullptr;
};

struct Settings {
  std::string version; // Rancher's own; empty where there is no Rancher.
  std::map<ReleaseId, Pin> pins;
  std::string operation_timeout; // Of its Helm.

  const Pin* pin_for(const ReleaseId& id) const {
    return pins.contains(id) ? &pins.at(id) : nullptr;
  }
};

// By name. Empty on a cluster without Rancher.
io::Value read_setting_objects(ClusterReader& reader);
Settings settings_in(const io::Value& settings);
inline Settings read_settings(ClusterReader& reader) {
  return settings_in(read_setting_objects(reader));
}

// False only if the cluster does not serve Rancher's APIs. Every account may ask that.
bool may_be_installed(ClusterReader& reader);

// For a read of Rancher's objects. Where there is no Rancher, it does not matter if that is denied.
void read_if_installed(ClusterReader& reader, const std::function<void()>& read);

// Whether Rancher's agent runs here, and Rancher itself does not. The agent writes all of Rancher's
// settings, but installs only the webhook and the upgrade controller.
bool is_downstream(ClusterReader& reader);

// On a provisioned cluster, the upgrade controller's release has the cluster's name in it. This
// adds a pin for that release, and returns it. Nothing elsewhere.
std::optional<ReleaseId> pin_upgrade_controller(ClusterReader& reader, Settings& settings);

// The target that a pin stands for.
Target target_for(const ReleaseId& id, const Pin& pin);

} // namespace reconcile::rancher
