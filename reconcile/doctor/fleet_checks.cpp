#include "reconcile/doctor/fleet_checks.hpp"

#include "reconcile/doctor/checks/bundle_commands.hpp"
#include "reconcile/doctor/checks/bundles.hpp"

#include <vector>

namespace reconcile {
namespace {

using io::Value;

constexpr const char* fleet_api = "fleet.cattle.io/v1alpha1";
constexpr const char* local_workspace = "fleet-local";
constexpr int bundles_per_page = 25; // Each holds a whole chart.

MadeBundle summarise_bundle(const Value& bundle) {
  const Value& summary = bundle["status"]["summary"];
  return {.version = bundle["spec"]["helm"]["version"].text(),
          .is_paused = bundle["spec"]["paused"].is_true(),
          .is_ready = summary["ready"].integer() >= summary["desiredReady"].integer(1)};
}

} // namespace

bool FleetChecks::look_at_agent() {
  return reader_.for_each({fleet_api, "clusters", local_workspace}, {}, [&](const Value& cluster) {
    add(check_fleet_agent(cluster, snapshot_));
  });
}

bool FleetChecks::look_at_bundles() {
  return reader_.for_each({fleet_api, "bundles"}, {.page_size = bundles_per_page},
                          [&](const Value& bundle) {
                            append(findings_, check_bundle(bundle, snapshot_));
                            if (bundle["metadata"]["namespace"].text() == local_workspace)
                              bundles_[managed_chart_of(bundle)] = summarise_bundle(bundle);
                          });
}

bool FleetChecks::look_at_managed_charts() {
  std::vector<Value> charts;
  if (!reader_.for_each({"management.cattle.io/v3", "managedcharts", local_workspace}, {},
                        [&](const Value& chart) { charts.push_back(chart); }))
    return false;
  bool has_monitoring = false;
  for (const auto& chart : charts) {
    const std::string& name = chart["metadata"]["name"].text();
    has_monitoring = has_monitoring || name == "rancher-monitoring";
    add(check_managed_chart(chart, bundle_of(name), snapshot_));
  }
  if (!has_monitoring && may_be_replacing_monitoring(snapshot_)) look_at_old_monitoring();
  return true;
}

bool FleetChecks::look_at_addons() {
  return reader_.for_each({"harvesterhci.io/v1beta1", "addons"}, {},
                          [&](const Value& addon) { add(check_addon(addon)); });
}

// The list may have failed, or be a part. Only asking for it by name shows that there is none.
std::optional<MadeBundle> FleetChecks::bundle_of(const std::string& chart) {
  if (bundles_.contains(chart)) return bundles_.at(chart);
  const auto bundle = reader_.get({fleet_api, "bundles", local_workspace}, "mcc-" + chart);
  return bundle ? std::optional(summarise_bundle(*bundle)) : std::nullopt;
}

void FleetChecks::look_at_old_monitoring() {
  const std::string ns = "cattle-monitoring-system";
  if (reader_.get({"management.cattle.io/v3", "managedcharts", local_workspace},
                  "rancher-monitoring") ||
      reader_.get({"harvesterhci.io/v1beta1", "addons", ns}, "rancher-monitoring"))
    return;
  io::Strings workloads;
  for (const std::string kind : {"deployment", "daemonset"}) {
    reader_.for_each(
        {"apps/v1", kind + "s", ns}, {.metadata_only = true}, [&](const Value& workload) {
          const Value& metadata = workload["metadata"];
          if (metadata["annotations"]["meta.helm.sh/release-name"].text() == "rancher-monitoring")
            workloads.push_back(kind + "/" + metadata["name"].text());
        });
  }
  if (!workloads.empty()) add(monitoring_left_behind(workloads));
}

void FleetChecks::add(std::optional<Finding> finding) {
  if (finding) findings_.push_back(std::move(*finding));
}

} // namespace reconcile
