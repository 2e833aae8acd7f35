#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "reconcile/model/release.hpp"

namespace reconcile::rancher {

constexpr std::string_view system_namespace = "cattle-system";
constexpr std::string_view fleet_namespace = "cattle-fleet-system";

// A chart that Rancher installs for itself.
struct SystemChart {
  std::string_view name; // Of its release.
  std::string_view ns;
  std::string_view setting;       // Rancher's settings are this and "-version" or "-min-version".
  std::string_view build_key;     // In Rancher's build.yaml.
  bool is_awaited = false;        // By a Harvester upgrade. These are the usual targets.
  bool is_minimum = false;        // Rancher accepts any newer version.
  bool is_webhook = false;        // It can block writes while it restarts.
  std::string_view released_with; // Another chart that always has the same version.
  std::string_view kept_settings; // What others write into it, and Helm would empty.

  std::string_view old_setting; // In some versions of Rancher.
  std::string_view chart = name;

  ReleaseId id() const { return {std::string(ns), std::string(name)}; }
};

// In the order of upgrade.
// clang-format off
inline constexpr auto system_charts = std::to_array<SystemChart>({
    {.name = "fleet-crd", .ns = fleet_namespace, .setting = "fleet", .build_key = "fleetVersion",
     .is_awaited = true, .is_minimum = true},
    {.name = "fleet", .ns = fleet_namespace, .setting = "fleet", .build_key = "fleetVersion",
     .is_awaited = true, .is_minimum = true,
     .released_with = "fleet-crd", .kept_settings = "Fleet's apiServerURL and apiServerCA"},
    {.name = "rancher-webhook", .ns = system_namespace, .setting = "rancher-webhook",
     .build_key = "webhookVersion", .is_awaited = true, .is_webhook = true},
    {.name = "rancher-provisioning-capi", .ns = "cattle-provisioning-capi-system",
     .setting = "rancher-provisioning-capi", .build_key = "provisioningCAPIVersion"},
    {.name = "rancher-turtles", .ns = "cattle-turtles-system", .setting = "rancher-turtles",
     .build_key = "turtlesVersion"},
    {.name = "remotedialer-proxy", .ns = system_namespace, .setting = "remotedialer-proxy",
     .build_key = "remoteDialerProxyVersion", .old_setting = "remodialer-proxy"},
    {.name = "system-upgrade-controller", .ns = system_namespace,
     .setting = "system-upgrade-controller-chart"},
    {.name = "mcc-local-managed-system-upgrade-controller", .ns = system_namespace,
     .setting = "system-upgrade-controller-chart", .chart = "system-upgrade-controller"},
    {.name = "rancher-aks-operator-crd", .ns = system_namespace, .setting = "aks-operator", .is_minimum = true},
    {.name = "rancher-aks-operator", .ns = system_namespace, .setting = "aks-operator", .is_minimum = true},
    {.name = "rancher-eks-operator-crd", .ns = system_namespace, .setting = "eks-operator", .is_minimum = true},
    {.name = "rancher-eks-operator", .ns = system_namespace, .setting = "eks-operator", .is_minimum = true},
    {.name = "rancher-gke-operator-crd", .ns = system_namespace, .setting = "gke-operator", .is_minimum = true},
    {.name = "rancher-gke-operator", .ns = system_namespace, .setting = "gke-operator", .is_minimum = true},
    {.name = "rancher-csp-adapter", .ns = "cattle-csp-adapter-system", .setting = "csp-adapter",
     .build_key = "cspAdapterMinVersion", .is_minimum = true},
});
// clang-format on

// These are null for any other chart or release.
inline const SystemChart* chart_named(std::string_view name) {
  const auto* found = std::ranges::find(system_charts, name, &SystemChart::name);
  return found == system_charts.end() ? nullptr : found;
}

inline const SystemChart* chart_of(const ReleaseId& id) {
  const SystemChart* chart = chart_named(id.name);
  return chart != nullptr && chart->ns == id.ns ? chart : nullptr;
}

// Whether a run that is limited to this namespace can meet none of these charts.
inline bool is_out_of_scope(std::string_view scope) {
  return !scope.empty() && std::ranges::count(system_charts, scope, &SystemChart::ns) == 0;
}

inline bool manages(const ReleaseId& id) { return chart_of(id) != nullptr; }
inline bool is_awaited(const ReleaseId& id) { return manages(id) && chart_of(id)->is_awaited; }
inline bool is_webhook(const ReleaseId& id) { return manages(id) && chart_of(id)->is_webhook; }
inline std::string_view kept_settings_of(const ReleaseId& id) {
  return manages(id) ? chart_of(id)->kept_settings : "";
}

} // namespace reconcile::rancher
