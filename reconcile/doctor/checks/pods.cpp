#include "reconcile/doctor/checks/pods.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "reconcile/doctor/checks/cluster.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t warnings_shown = 3;

// A pod whose container has started, or tried to, has all its volumes.
bool is_past_mounting(const Value& pod) {
  return pod["status"]["phase"].text() != "Pending" ||
         condition_of(pod, "PodReadyToStartContainers")["status"].text() == "True";
}

std::optional<Finding> diagnose_scheduling(const Value& scheduled,
                                           const ClusterSnapshot& snapshot) {
  // These two pass by themselves: a claim is bound, and a drained node comes back.
  const std::string& message = scheduled["message"].text();
  const bool may_pass =
      io::contains(message, "unbound immediate") || io::contains(message, "were unschedulable");
  if (scheduled["reason"].text() == "SchedulingGated" ||
      (may_pass && !snapshot.has_lasted(scheduled["lastTransitionTime"]))) {
    return std::nullopt;
  }
  return Finding{
      .id = "pod-unschedulable",
      .message = "The pod cannot be scheduled on any node.",
      .evidence = reason_and_message(scheduled),
      .fix =
          "Free resources, or correct the taints and selectors named. Uncordon a node only if no "
          "upgrade is draining it."};
}

// Earlier warnings may be of what has passed, so the latest decides.
Finding diagnose_by_warning(const Value& pod, const std::string& reason) {
  if (!is_past_mounting(pod) && (reason == "FailedMount" || reason == "FailedAttachVolume")) {
    return {.id = "mount-failed",
            .message = "A volume cannot be mounted.",
            .fix = "Create or fix the volume that the event names."};
  }
  if (!is_past_mounting(pod) && reason == "FailedCreatePodSandBox") {
    return {.id = "sandbox-failed",
            .message = "The node cannot set the pod up.",
            .fix = "Fix what the event names: most often the network plugin's pod on that node, "
                   "or the pause image."};
  }
  if (reason == "Unhealthy") {
    return {.id = "probe-failed",
            .message = "The pod runs, and fails its probe.",
            .fix = {"Check the probe's port and path, and read the log:",
                    kubectl_on(pod, {"logs"}, {"--all-containers"})}};
  }
  return {.id = "pod-not-ready",
          .message = fmt::format("The pod is {} and not ready, and its status gives no cause.",
                                 pod["status"]["phase"].text()),
          .evidence = reason_and_message(condition_of(pod, "Ready")),
          .fix = {"Look at its events and its node:", kubectl_on(pod, {"describe", "pod"})}};
}

std::optional<Finding> diagnose_deletion(const Value& pod, const ClusterSnapshot& snapshot) {
  // That time is the end of its grace period.
  const Value& due = pod["metadata"]["deletionTimestamp"];
  if (snapshot.grace == io::Duration::zero() || !snapshot.has_lasted(due)) return std::nullopt;
  return Finding{.id = "pod-terminating",
                 .message = "The pod does not go away, which blocks a drain or a rollout.",
                 .evidence = "it should have been gone at " + due.text(),
                 .fix = {"Look at its finalizers, and at the kubelet and the mounts on its node:",
                         kubectl_on(pod, {"describe", "pod"})}};
}

std::optional<Finding> cause_of(const Value& pod, const std::vector<Value>& warnings,
                                const ClusterSnapshot& snapshot) {
  if (pod["metadata"].has("deletionTimestamp")) return diagnose_deletion(pod, snapshot);
  const Value& since = condition_of(pod, "Ready")["lastTransitionTime"];
  const bool is_overdue =
      pod["status"]["phase"].text() == "Failed" ||
      snapshot.has_lasted(since.is_null() ? pod["metadata"]["creationTimestamp"] : since);
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& container : pod["status"][list].items()) {
      if (auto finding = diagnose_container(pod, container, is_overdue, snapshot)) return finding;
    }
  }
  if (!is_past_mounting(pod)) {
    if (auto finding = diagnose_volumes(pod, snapshot)) return finding;
    const Value& scheduled = condition_of(pod, "PodScheduled");
    if (scheduled["status"].text() == "False") return diagnose_scheduling(scheduled, snapshot);
  }
  if (!is_overdue) return std::nullopt;
  if (auto finding = diagnose_initialization(pod, snapshot)) return finding;
  return diagnose_by_warning(pod, warnings.empty() ? "" : warnings.back()["reason"].text());
}

// The latest that add something to `evidence`. The kubelet says the same in several events.
io::Strings new_warnings(const std::vector<Value>& warnings, std::string evidence) {
  io::Strings lines;
  for (auto each = warnings.rbegin(); each != warnings.rend() && lines.size() < warnings_shown;
       ++each) {
    const std::string message = excerpt((*each)["message"].text());
    const bool only_names_state =
        message == "Error: ErrImagePull" || message == "Error: ImagePullBackOff";
    if (only_names_state || io::contains(evidence, message)) continue;
    evidence += "\n" + message;
    lines.insert(lines.begin(), "event " + reason_and_message(*each));
  }
  return lines;
}

std::string owner_of_pod(const Value& pod) {
  const auto& owners = pod["metadata"]["ownerReferences"].items();
  return owners.empty() ? path_of(pod) : owners.front()["uid"].text();
}

} // namespace

bool is_fine(const Value& pod, io::Time now) {
  const auto crashes = [&](const Value& container) { return keeps_restarting(container, now); };
  if (pod["metadata"].has("deletionTimestamp") ||
      std::ranges::any_of(pod["status"]["containerStatuses"].items(), crashes))
    return false;
  return pod["status"]["phase"].text() == "Succeeded" ||
         condition_of(pod, "Ready")["status"].text() == "True" ||
         condition_of(pod, "kubevirt.io/virtual-machine-unpaused")["status"].text() == "False";
}

bool has_ended(const Value& pod) {
  // A sidecar can keep such a pod Running for ever, as in Rancher's helm-operation pods.
  const bool runs_once = pod["spec"]["restartPolicy"].text() == "Never";
  const auto is_over = [](const Value& container) { return container["state"].has("terminated"); };
  return pod["status"]["phase"].text() == "Failed" ||
         (runs_once && std::ranges::any_of(pod["status"]["containerStatuses"].items(), is_over));
}

std::optional<Finding> diagnose_pod(const Value& pod, const ClusterSnapshot& snapshot) {
  // The pod's status is as old as the node's last report.
  if (const auto node = snapshot.unready_nodes.find(pod["spec"]["nodeName"].text());
      node != snapshot.unready_nodes.end()) {
    return diagnose_node(node->second, snapshot);
  }
  const std::vector<Value> warnings = snapshot.warnings_about("Pod", path_of(pod));
  auto finding = cause_of(pod, warnings, snapshot);
  if (!finding) return std::nullopt;
  io::Strings evidence{finding->evidence};
  // A new pod would not help where the trouble is another object's, such as a claim's.
  if (finding->subject.empty() || finding->subject == path_of(pod)) {
    if (auto outdated = diagnose_outdated_pod(pod, snapshot)) {
      evidence.insert(evidence.begin(), std::exchange(outdated->evidence, finding->evidence));
      finding = std::move(outdated);
    }
  }
  if (finding->subject.empty()) {
    finding->subject = path_of(pod);
  } else if (finding->subject != path_of(pod)) {
    evidence.push_back("pod " + path_of(pod) + " waits for it");
  }
  for (auto& line : new_warnings(warnings, finding->evidence)) evidence.push_back(std::move(line));
  std::erase(evidence, "");
  finding->evidence = io::join(evidence, "\n");
  finding->severity = severity_in(pod["metadata"]["namespace"].text());
  return finding;
}

Findings diagnose_pods(const ClusterSnapshot& snapshot,
                       const std::function<bool(const Value&)>& wanted) {
  Findings findings;
  std::set<io::Strings> told;
  for (const auto& pod : snapshot.pods) {
    auto finding = wanted(pod) ? diagnose_pod(pod, snapshot) : std::nullopt;
    if (finding &&
        told.insert({owner_of_pod(pod), std::string(finding->id.name()), finding->message})
            .second) {
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

Findings check_pods(const ClusterSnapshot& snapshot) {
  return diagnose_pods(snapshot, std::not_fn(has_ended));
}

} // namespace reconcile
