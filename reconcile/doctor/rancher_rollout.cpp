#include "reconcile/doctor/rancher_rollout.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/rancher/pod_charts.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {

std::string why_rancher_is_unready(ClusterReader& reader, const std::string& version) {
  const Resource deployments{"apps/v1", "deployments", std::string(rancher::system_namespace)};
  const auto deployment = reader.get(deployments, "rancher");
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

} // namespace reconcile
