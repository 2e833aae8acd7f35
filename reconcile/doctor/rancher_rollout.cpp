#include "reconcile/doctor/rancher.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/rancher/pod_charts.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {

namespace {

std::optional<io::Value> read_deployment(ClusterReader& reader) {
  std::optional<io::Value> deployment;
  rancher::read_if_installed(reader, [&] {
    deployment =
        reader.get({"apps/v1", "deployments", std::string(rancher::system_namespace)}, "rancher");
  });
  return deployment;
}

} // namespace

std::string why_rancher_is_unready(ClusterReader& reader, const std::string& version) {
  const auto deployment = read_deployment(reader);
  if (!deployment) return {};
  const std::string tag = rancher_image_tag((*deployment)["spec"]["template"]["spec"]);
  if (!version.empty() && !tag.empty() && !chartcache::same_version(tag, version)) {
    return fmt::format("Deployment rancher is at {}, and the release file is for {}", tag, version);
  }
  const auto reason = unreadiness_of(*deployment);
  if (!reason) {
    // The new pods write their settings only once one of them leads.
    const std::string leader = version.empty() ? "" : rancher::read_settings(reader).version;
    if (leader.empty() || chartcache::same_version(leader, version)) return {};
    return fmt::format("the setting server-version is {}, and the release file is for {}", leader,
                       version);
  }
  std::string account = "Deployment rancher: " + *reason;
  for (const auto& finding : explain_workload(reader, *deployment, Mask(Release()))) {
    account += fmt::format("\n{}: {} {}", finding.subject, finding.message, finding.evidence);
  }
  return account;
}

Findings check_rancher_runs(ClusterReader& reader) {
  const auto deployment = read_deployment(reader);
  if (!deployment) return {};
  const std::string subject = fmt::format("{}/rancher", rancher::system_namespace);
  if ((*deployment)["spec"]["replicas"].integer(1) == 0) {
    return {{.id = "rancher-will-not-upgrade",
             .subject = subject,
             .message = "Rancher is scaled to 0, so it upgrades nothing.",
             .fix = {"Scale it up again. Or upgrade the releases without it:",
                     next_command({"apply"})}}};
  }
  const auto reason = unreadiness_of(*deployment);
  if (!reason) return {};
  return {{.id = "rancher-not-ready",
           .severity = Severity::warning,
           .subject = subject,
           .message = "Rancher has not rolled out. It may upgrade nothing until it has.",
           .evidence = *reason,
           .fix = {"If this does not change, see why:", own_command({"doctor"})}}};
}

} // namespace reconcile
