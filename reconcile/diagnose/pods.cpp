#include "reconcile/diagnose/pods.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/io/unicode.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t events_shown = 3;
constexpr std::size_t pods_examined = 5;

const Value& condition_of(const Value& object, std::string_view type) {
  for (const auto& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return object["status"]["conditions"][type]; // A list has no members: null.
}

bool is_fine(const Value& pod) {
  return pod["status"]["phase"].text() == "Succeeded" ||
         condition_of(pod, "Ready")["status"].text() == "True" ||
         !pod["metadata"]["deletionTimestamp"].is_null();
}

std::string reason_and_message(const Value& state) {
  const std::string& message = state["message"].text();
  return io::printable_line(state["reason"].text() + (message.empty() ? "" : ": " + message));
}

std::string pod_command(const Value& pod, const std::string& verb) {
  return fmt::format("  kubectl -n {} {} {}", pod["metadata"]["namespace"].text(), verb,
                     pod["metadata"]["name"].text());
}

std::optional<Finding> diagnose_container(const Value& pod, const Value& container) {
  const Value& waiting = container["state"]["waiting"];
  const Value& ended = container["state"]["terminated"];
  const std::string& reason = waiting["reason"].text();
  if (io::contains(reason, "Image")) {
    return Finding{.id = "image-pull",
                   .message = fmt::format("The image {} cannot be pulled.",
                                          io::printable_line(container["image"].text())),
                   .evidence = reason_and_message(waiting),
                   .fix = "Check the tag, the mirror and the pull secret. In an air gap, load the "
                          "image on the node."};
  }
  if (reason == "CrashLoopBackOff" || ended["exitCode"].integer() != 0) {
    const Value& last = ended.is_map() ? ended : container["lastState"]["terminated"];
    const std::string& name = container["name"].text();
    return Finding{.id = "crash-loop",
                   .message = fmt::format("The container {} keeps failing.", name),
                   .evidence = last.is_map() ? fmt::format("it ended with status {} ({})",
                                                           last["exitCode"].integer(),
                                                           reason_and_message(last))
                                             : reason_and_message(waiting),
                   .fix = fmt::format("Read its log:\n{} -c {}{}", pod_command(pod, "logs"), name,
                                      ended.is_map() ? "" : " --previous")};
  }
  if (reason.starts_with("CreateContainer") || reason == "RunContainerError") {
    return Finding{.id = "container-config",
                   .message = "A container cannot be created.",
                   .evidence = reason_and_message(waiting),
                   .fix = "Create or correct what the kubelet names."};
  }
  return std::nullopt;
}

Finding cause_of(const Value& pod, const std::vector<Value>& events) {
  if (const Value& scheduled = condition_of(pod, "PodScheduled");
      scheduled["status"].text() == "False") {
    return {.id = "pod-unschedulable",
            .message = "No node can take the pod.",
            .evidence = reason_and_message(scheduled),
            .fix = "Uncordon a node, free resources, or correct the taints and selectors named."};
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& container : pod["status"][list].items()) {
      if (auto finding = diagnose_container(pod, container)) return *finding;
    }
  }
  const auto is_about_mount = [](const Value& event) {
    return event["reason"].text() == "FailedMount" ||
           event["reason"].text() == "FailedAttachVolume";
  };
  if (pod["status"]["phase"].text() == "Pending" && std::ranges::any_of(events, is_about_mount)) {
    return {.id = "mount-failed",
            .message = "A volume cannot be mounted.",
            .fix = "Create or repair the volume that the event names."};
  }
  return {.id = "pod-not-ready",
          .message = fmt::format("The pod is {} and not ready, and its status gives no cause.",
                                 pod["status"]["phase"].text()),
          .fix = "Look at its probes and its node:\n" + pod_command(pod, "describe pod")};
}

std::string selector_of(const Value& workload) {
  io::Strings terms;
  for (const auto& [key, value] : workload["spec"]["selector"]["matchLabels"].members()) {
    terms.push_back(key + "=" + value.text());
  }
  return io::join(terms, ",");
}

} // namespace

std::optional<Finding> diagnose_pod(const Value& pod, const std::vector<Value>& events) {
  if (is_fine(pod)) return std::nullopt;
  Finding finding = cause_of(pod, events);
  finding.subject = pod["metadata"]["namespace"].text() + "/" + pod["metadata"]["name"].text();
  std::vector<Value> latest = events;
  std::ranges::stable_sort(latest, {}, [](const Value& event) {
    return std::max(event["lastTimestamp"].text(), event["eventTime"].text());
  });
  for (std::size_t i = latest.size() - std::min(latest.size(), events_shown); i < latest.size();
       ++i) {
    finding.evidence +=
        (finding.evidence.empty() ? "event " : "\nevent ") + reason_and_message(latest[i]);
  }
  return finding;
}

Findings diagnose_workload(Api& api, const Value& workload) {
  const std::string& ns = workload["metadata"]["namespace"].text();
  Findings findings;
  if (const Value& failure = condition_of(workload, "ReplicaFailure"); failure.is_map()) {
    findings.push_back({.id = "pod-not-created",
                        .subject = ns + "/" + workload["metadata"]["name"].text(),
                        .message = "The API server refuses its pods.",
                        .evidence = reason_and_message(failure),
                        .fix = "Correct the quota or the policy that it names."});
  }
  const std::string selector = selector_of(workload);
  if (selector.empty()) return findings;
  std::size_t examined = 0;
  for (const auto& pod : api.list({"v1", "pods", ns}, {.labels = selector})) {
    if (is_fine(pod) || ++examined > pods_examined) continue;
    const auto events = api.list(
        {"v1", "events", ns}, {.fields = "involvedObject.name=" + pod["metadata"]["name"].text()});
    const auto finding = diagnose_pod(pod, events);
    if (finding && std::ranges::count(findings, finding->id, &Finding::id) == 0) {
      findings.push_back(*finding);
    }
  }
  return findings;
}

} // namespace reconcile
