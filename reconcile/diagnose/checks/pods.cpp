#include "reconcile/diagnose/checks/pods.hpp"

#include <algorithm>
#include <set>
#include <span>

#include <fmt/core.h>

#include "reconcile/diagnose/checks/object.hpp"
#include "reconcile/diagnose/checks/storage.hpp"
#include "reconcile/diagnose/redact.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t warnings_shown = 3;
constexpr int restarts_of_a_loop = 3;

std::optional<Finding> diagnose_crash(const Value& pod, const Value& container) {
  const Value& waiting = container["state"]["waiting"];
  const Value& ended = container["state"]["terminated"];
  const Value& last = ended.is_map() ? ended : container["lastState"]["terminated"];
  const bool between_crashes = !container["ready"].is_true() && last["exitCode"].integer() != 0 &&
                               container["restartCount"].integer() >= restarts_of_a_loop &&
                               container["state"].has("running");
  if (waiting["reason"].text() != "CrashLoopBackOff" && ended["exitCode"].integer() == 0 &&
      !between_crashes) {
    return std::nullopt;
  }
  const std::string& name = container["name"].text();
  const bool out_of_memory = last["reason"].text() == "OOMKilled";
  io::Strings flags{"-c", name};
  if (!ended.is_map()) flags.emplace_back("--previous");
  return Finding{.id = "crash-loop",
                 .message = fmt::format("The container {} {}.", name,
                                        out_of_memory ? "runs out of memory" : "fails"),
                 .evidence = last.is_map()
                                 ? fmt::format("it ended with status {} ({})",
                                               last["exitCode"].integer(), reason_and_message(last))
                                 : reason_and_message(waiting),
                 .fix = (out_of_memory ? "Raise its memory limit. Its log:\n" : "Read its log:\n") +
                        kubectl_on(pod, {"logs"}, flags)};
}

std::optional<Finding> diagnose_container(const Value& pod, const Value& container) {
  const Value& waiting = container["state"]["waiting"];
  const std::string& reason = waiting["reason"].text();
  if (io::contains(reason, "Image")) {
    return Finding{.id = "image-pull",
                   .message = fmt::format("The image {} cannot be pulled.",
                                          excerpt(container["image"].text())),
                   .evidence = reason_and_message(waiting),
                   .fix = "Check the tag, the mirror and the pull secret. In an air gap, load the "
                          "image on the node."};
  }
  if (reason.starts_with("CreateContainer") || reason == "RunContainerError") {
    return Finding{.id = "container-config",
                   .message = "A container cannot be created.",
                   .evidence = reason_and_message(waiting),
                   .fix = "Create or correct what the kubelet names."};
  }
  return diagnose_crash(pod, container);
}

bool is_failed_mount(const Value& warning) {
  const std::string& reason = warning["reason"].text();
  // A busy kubelet says this of sound volumes.
  const bool passing = io::contains(warning["message"].text(), "failed to sync");
  return (reason == "FailedMount" || reason == "FailedAttachVolume") && !passing;
}

// A pod whose container has started, or tried to, has all its volumes.
bool is_past_mounting(const Value& pod) {
  return pod["status"]["phase"].text() != "Pending" ||
         condition_of(pod, "PodReadyToStartContainers")["status"].text() == "True";
}

std::optional<Finding> diagnose_scheduling(const Value& scheduled, const Scene& scene) {
  const bool awaits_claim =
      scene.claims && io::contains(scheduled["message"].text(), "unbound immediate");
  if (scheduled["reason"].text() == "SchedulingGated" ||
      (awaits_claim && !scene.has_lasted(scheduled["lastTransitionTime"]))) {
    return std::nullopt;
  }
  return Finding{.id = "pod-unschedulable",
                 .message = "No node can take the pod.",
                 .evidence = reason_and_message(scheduled),
                 .fix =
                     "Uncordon a node, free resources, or correct the taints and selectors named."};
}

std::optional<Finding> cause_of(const Value& pod, const std::vector<Value>& warnings,
                                const Scene& scene) {
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& container : pod["status"][list].items()) {
      if (auto finding = diagnose_container(pod, container)) return finding;
    }
  }
  if (!is_past_mounting(pod)) {
    if (auto finding = diagnose_volumes(pod, scene)) return finding;
    const Value& scheduled = condition_of(pod, "PodScheduled");
    if (scheduled["status"].text() == "False") return diagnose_scheduling(scheduled, scene);
    if (std::ranges::any_of(warnings, is_failed_mount)) {
      return Finding{.id = "mount-failed",
                     .message = "A volume cannot be mounted.",
                     .fix = "Create or repair the volume that the event names."};
    }
  }
  const Value& since = condition_of(pod, "Ready")["lastTransitionTime"];
  if (!scene.has_lasted(since.is_null() ? pod["metadata"]["creationTimestamp"] : since))
    return std::nullopt;
  if (!warnings.empty() && warnings.back()["reason"].text() == "Unhealthy") {
    return Finding{.id = "probe-failed",
                   .message = "The pod runs, and fails its probe.",
                   .fix = "Check the probe's port and path, and read the log:\n" +
                          kubectl_on(pod, {"logs"}, {"--all-containers"})};
  }
  return Finding{
      .id = "pod-not-ready",
      .message = fmt::format("The pod is {} and not ready, and its status gives no cause.",
                             pod["status"]["phase"].text()),
      .fix = "Look at its events and its node:\n" + kubectl_on(pod, {"describe", "pod"})};
}

std::string owner_of_pod(const Value& pod) {
  const auto& owners = pod["metadata"]["ownerReferences"].items();
  return owners.empty() ? path_of(pod) : owners.front()["uid"].text();
}

} // namespace

bool is_fine(const Value& pod) {
  return pod["status"]["phase"].text() == "Succeeded" ||
         condition_of(pod, "Ready")["status"].text() == "True" ||
         pod["metadata"].has("deletionTimestamp");
}

std::optional<Finding> diagnose_pod(const Value& pod, const Scene& scene) {
  const std::vector<Value> warnings = scene.warnings_about("Pod", path_of(pod));
  auto finding = cause_of(pod, warnings, scene);
  if (!finding) return std::nullopt;
  io::Strings evidence{finding->evidence};
  if (finding->subject.empty()) {
    finding->subject = path_of(pod);
  } else if (finding->subject != path_of(pod)) {
    evidence.push_back("pod " + path_of(pod) + " waits for it");
  }
  for (const auto& warning : std::span(warnings).last(std::min(warnings.size(), warnings_shown))) {
    evidence.push_back("event " + reason_and_message(warning));
  }
  std::erase(evidence, "");
  finding->evidence = io::join(evidence, "\n");
  finding->severity = severity_in(pod["metadata"]["namespace"].text());
  return finding;
}

Findings diagnose_pods(const Scene& scene, const std::function<bool(const Value&)>& wanted) {
  Findings findings;
  std::set<io::Strings> told;
  for (const auto& pod : scene.pods) {
    auto finding = wanted(pod) ? diagnose_pod(pod, scene) : std::nullopt;
    if (finding && told.insert({owner_of_pod(pod), finding->id, finding->message}).second) {
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

Findings check_pods(const Scene& scene) {
  return diagnose_pods(scene,
                       [](const Value& pod) { return pod["status"]["phase"].text() != "Failed"; });
}

} // namespace reconcile
