#include "reconcile/doctor/rancher.hpp"

#include <array>

#include <fmt/core.h>

#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/helm_controller.hpp"

namespace reconcile {
namespace {

constexpr std::array network_charts{"rke2-calico", "rke2-calico-crd", "rke2-canal",
                                    "rke2-cilium", "rke2-flannel",    "rke2-multus"};

// RKE2 writes its HelmCharts anew, so only a HelmChartConfig lasts. A server-side apply makes one,
// or leaves the values of one that is there.
Command keep_after_failure(const Owner& owner) {
  return {
      .words = {"echo",
                fmt::format(R"({{"apiVersion":"helm.cattle.io/v1","kind":"HelmChartConfig",)"
                            R"("metadata":{{"name":"{}"}},"spec":{{"failurePolicy":"abort"}}}})",
                            owner.name)},
      .piped_into = {kubectl_command({"-n", owner.ns, "apply", "--server-side", "--force-conflicts",
                                      "--field-manager=helm-reconcile", "-f", "-"})}};
}

} // namespace

Findings check_network_charts(ClusterReader& reader, const std::optional<HarvesterRelease>& to) {
  const std::string ns = "kube-system";
  const auto helm_charts = reader.list({"helm.cattle.io/v1", "helmcharts", ns});
  Findings findings;
  for (const std::string name : network_charts) {
    // These set the policy themselves, before they upgrade anything.
    if (name == "rke2-multus" && to && is_at_least(*to, "1.7.2")) continue;
    auto owner = helm_controller_owner({ns, name}, helm_charts);
    if (!owner) continue;
    read_job(reader, *owner);
    if (!owner->uninstalls_failed_release()) continue;
    findings.push_back(
        {.id = "owner-uninstalled",
         .severity = Severity::warning,
         .subject = ReleaseId{ns, name}.text(),
         .message = "If this chart's upgrade fails once, helm-controller will uninstall it, and "
                    "the cluster's network with it.",
         .fix = {"Make it stop instead. Its Job then runs once more:",
                 keep_after_failure(*owner)}});
  }
  return findings;
}

} // namespace reconcile
