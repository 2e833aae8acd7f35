#include "reconcile/diagnose/checks/workloads.hpp"

#include <fmt/core.h>

#include "reconcile/diagnose/checks/object.hpp"
#include "reconcile/diagnose/checks/pods.hpp"
#include "reconcile/diagnose/redact.hpp"

namespace reconcile {
namespace {

using io::Value;

Findings refused_pods(const Value& workload) {
  const Value& failure = condition_of(workload, "ReplicaFailure");
  if (failure["status"].text() != "True") return {};
  return {{.id = "pod-not-created",
           .severity = severity_in(workload["metadata"]["namespace"].text()),
           .subject = path_of(workload),
           .message = "The API server refuses its pods.",
           .evidence = reason_and_message(failure),
           .fix = "Correct the quota, the policy or the webhook that it names."}};
}

} // namespace

Findings diagnose_workload(const Value& workload, const Scene& scene) {
  const bool is_job = workload["spec"]["template"]["spec"]["restartPolicy"].text() == "Never";
  Findings findings = refused_pods(workload);
  append(findings, diagnose_pods(scene, [&](const Value& pod) {
           return pod["metadata"]["namespace"] == workload["metadata"]["namespace"] &&
                  selects(workload["spec"]["selector"]["matchLabels"], pod["metadata"]["labels"]) &&
                  (is_job || pod["status"]["phase"].text() != "Failed");
         }));
  return findings;
}

Findings check_refused_pods(const Scene& scene) {
  Findings findings;
  for (const auto& workload : scene.workloads) append(findings, refused_pods(workload));
  return findings;
}

Findings check_hook_job(const Value& job, const Scene& scene) {
  const std::string& events = job["metadata"]["annotations"]["helm.sh/hook"].text();
  const Value& failure = condition_of(job, "Failed");
  if (events.empty() || events.starts_with("test") || failure["status"].text() != "True") return {};
  Findings findings = diagnose_workload(job, scene);
  // The Job outlives the attempt that it failed, so it may no longer hold anything up.
  for (auto& cause : findings) cause.severity = Severity::warning;
  findings.push_back(
      {.id = "hook-failed",
       .severity = Severity::warning,
       .subject = path_of(job),
       .message = fmt::format("This Job is a chart's {} hook, and has failed.", excerpt(events)),
       .evidence = reason_and_message(failure),
       .fix = "Mend what made it fail, delete it, and upgrade again:\n" +
              kubectl_on(job, {"describe", "job"}) + "\n" + kubectl_on(job, {"delete", "job"})});
  return findings;
}

} // namespace reconcile
