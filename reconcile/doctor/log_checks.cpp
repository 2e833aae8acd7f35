#include "reconcile/doctor/log_checks.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "reconcile/kube/reader.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/rancher/upgrade_jobs.hpp"

namespace reconcile {
namespace {

// Until then, a Job that waits is most likely healthy.
constexpr std::chrono::minutes usual_job_time{30};

bool was_deployed_since(const RancherOperation& operation, History& history) {
  const ReleaseId& id = operation.release;
  if (!is_namespace_name(id.ns) || !is_release_name(id.name)) return false;
  try {
    return std::ranges::any_of(
        history.summarise(id.ns, "name=" + id.name)[id], [&](const Revision& each) {
          return each.status == RevisionStatus::deployed && each.created > operation.began;
        });
  } catch (const NotCollected&) {
    return false;
  }
}

Mask mask_of(const ReleaseId& id, History& history) {
  try {
    const bool is_named = is_namespace_name(id.ns) && is_release_name(id.name);
    return Mask(is_named ? history.read(id) : Release());
  } catch (const NotCollected&) {
    return Mask(Release());
  }
}

} // namespace

std::vector<SuspectLog> logs_of_upgrade(ClusterReader& reader, History& history,
                                        const ClusterSnapshot& snapshot) {
  std::vector<SuspectLog> logs;
  if (!snapshot.upgrade) return logs;
  for (const auto& pod : last_pods_of_upgrade(reader, snapshot.upgrade->name)) {
    const std::string& phase = pod["status"]["phase"].text();
    if (phase != "Running" && phase != "Failed") continue;
    const bool is_young =
        phase == "Running" &&
        io::parse_time(pod["metadata"]["creationTimestamp"].text()) > snapshot.now - usual_job_time;
    logs.push_back({harvester_namespace, pod["metadata"]["name"].text(), upgrade_container,
                    is_young ? Severity::note : Severity::warning,
                    mask_of({std::string(rancher::system_namespace), "rancher"}, history)});
  }
  return logs;
}

std::vector<SuspectLog> logs_of_failed_operations(ClusterReader& reader, History& history) {
  std::map<ReleaseId, RancherOperation> last;
  for (const auto& operation : read_all_rancher_operations(reader))
    last[operation.release] = operation;
  std::vector<SuspectLog> logs;
  for (const auto& [id, operation] : last) {
    if (operation.has_failed && std::ranges::count(logs, operation.pod, &SuspectLog::pod) == 0 &&
        !was_deployed_since(operation, history)) {
      logs.push_back({std::string(rancher::system_namespace), operation.pod, "helm",
                      Severity::warning, mask_of(id, history)});
    }
  }
  return logs;
}

Findings explain_suspect(const SuspectLog& log, ClusterReader& reader,
                         const LogExplainer& explain) {
  Findings findings = explain(reader.read_log(log.ns, log.pod, log.container));
  for (auto& finding : findings) {
    finding.severity = std::max(finding.severity, log.gravest);
    finding.message = log.mask.hide_values(finding.message);
    finding.evidence =
        fmt::format("log of pod {}/{}: {}", log.ns, log.pod, log.mask(finding.evidence));
  }
  return findings;
}

} // namespace reconcile
