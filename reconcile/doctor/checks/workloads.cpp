#include "reconcile/doctor/checks/workloads.hpp"

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

// Only a Deployment keeps the refusal in its status. The others leave an event.
Value refusal_of(const Value& workload, const ClusterSnapshot& snapshot) {
  const Value& failure = condition_of(workload, "ReplicaFailure");
  if (failure["status"].text() == "True") return failure;
  const auto warnings = snapshot.warnings_about(workload["kind"].text(), path_of(workload));
  return !warnings.empty() && warnings.back()["reason"].text() == "FailedCreate" ? warnings.back()
                                                                                 : Value();
}

Findings refused_pods(const Value& workload, const ClusterSnapshot& snapshot) {
  const Value failure = refusal_of(workload, snapshot);
  if (failure.is_null()) return {};
  return {{.id = "pod-not-created",
           .severity = severity_in(workload["metadata"]["namespace"].text()),
           .subject = path_of(workload),
           .message = "The API server refuses its pods.",
           .evidence = reason_and_message(failure),
           .fix = "Correct the quota, the policy or the webhook that it names."}};
}

Finding unfinished_hook(const Value& job, bool has_failed) {
  const Value& metadata = job["metadata"];
  return {.id = "hook-failed",
          .severity = Severity::warning,
          .subject = path_of(job),
          .message = fmt::format("This Job is a chart's {} hook, and has {}.",
                                 excerpt(metadata["annotations"]["helm.sh/hook"].text()),
                                 has_failed ? "failed" : "not finished"),
          .evidence = reason_and_message(condition_of(job, "Failed")),
          .fix = {"See what blocks it. When that is fixed, delete it and upgrade again:",
                  kubectl_command({"-n", metadata["namespace"].text(), "logs",
                                   "job/" + metadata["name"].text(), "--all-containers"}),
                  kubectl_on(job, {"describe", "job"})}};
}

} // namespace

Findings diagnose_workload(const Value& workload, const ClusterSnapshot& snapshot) {
  const bool is_job = workload["spec"]["template"]["spec"]["restartPolicy"].text() == "Never";
  Findings findings = refused_pods(workload, snapshot);
  append(findings, diagnose_pods(snapshot, [&](const Value& pod) {
           if (workload["kind"].text() == "Pod") return path_of(pod) == path_of(workload);
           return pod["metadata"]["namespace"] == workload["metadata"]["namespace"] &&
                  selects(workload["spec"]["selector"]["matchLabels"], pod["metadata"]["labels"]) &&
                  (is_job || !has_ended(pod));
         }));
  return findings;
}

Findings check_refused_pods(const ClusterSnapshot& snapshot) {
  Findings findings;
  for (const auto& workload : snapshot.workloads)
    append(findings, refused_pods(workload, snapshot));
  return findings;
}

bool is_hook(const Value& job) {
  const std::string& events = job["metadata"]["annotations"]["helm.sh/hook"].text();
  return !events.empty() && !events.starts_with("test");
}

Findings check_job(const Value& job, const ClusterSnapshot& snapshot) {
  const bool has_failed = condition_of(job, "Failed")["status"].text() == "True";
  const bool hangs = condition_of(job, "Complete").is_null() &&
                     snapshot.has_lasted(job["metadata"]["creationTimestamp"]);
  if (is_hook(job) ? !has_failed && !hangs : !has_failed || !snapshot.is_upgrades(job)) return {};

  Findings findings = diagnose_workload(job, snapshot);
  // The Job outlives the attempt that it failed, so it may no longer hold anything up.
  for (auto& cause : findings) cause.severity = Severity::warning;
  if (is_hook(job)) findings.push_back(unfinished_hook(job, has_failed));
  return findings;
}

} // namespace reconcile
