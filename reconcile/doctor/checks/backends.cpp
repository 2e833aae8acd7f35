#include "reconcile/doctor/checks/backends.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "reconcile/doctor/checks/workloads.hpp"

namespace reconcile {
namespace {

using io::Value;

// The first thing that is broken between a Service and its pods.
struct Trace {
  std::string account;
  Fix fix;
  Findings causes;
  bool is_starting = false;
};

// `removal` is the command that deletes what calls the backend.
Trace trace(const Backend& backend, const Command& removal, const ClusterSnapshot& snapshot) {
  const Value& ns = backend.reference["namespace"];
  const std::string service =
      fmt::format("Service {}/{}", ns.text(), backend.reference["name"].text());
  const Fix or_remove{"Only if its application was removed on purpose:", removal};
  if (!backend.is_known)
    return {service + " could not be read", "Look at that Service and its pods."};
  if (!backend.service)
    return {service + " does not exist", Fix("Reinstall what it belongs to.") + or_remove};

  const Value& selector = (*backend.service)["spec"]["selector"];
  const auto is_behind = [&](const Value& pod) {
    return pod["metadata"]["namespace"] == ns && selects(selector, pod["metadata"]["labels"]) &&
           !has_ended(pod) && !pod["metadata"].has("deletionTimestamp");
  };
  const std::string silent = service + " has no ready endpoint";
  if (!snapshot.has_pods)
    return {silent, {"Look at its pods:", kubectl_on(*backend.service, {"describe", "service"})}};
  Findings causes = diagnose_pods(snapshot, is_behind);
  for (const auto& workload : snapshot.workloads) {
    if (!causes.empty() || workload["metadata"]["namespace"] != ns) continue;
    if (!selects(selector, workload["spec"]["template"]["metadata"]["labels"])) continue;
    if (workload["spec"]["replicas"].integer(1) == 0) {
      return {fmt::format("{}: {} {} is scaled to zero", silent, workload["kind"].text(),
                          path_of(workload)),
              {"Start it again, unless an upgrade is changing it. If it had more pods before, use "
               "that number:",
               kubectl_on(workload, {"scale", io::lowercase(workload["kind"].text())},
                          {"--replicas=1"})}};
    }
    causes = diagnose_workload(workload, snapshot);
  }
  if (!causes.empty()) {
    return {
        fmt::format("{}: see {} of {}", silent, causes.front().id.name(), causes.front().subject),
        "Fix that first. The Service then works again.", causes};
  }
  if (std::ranges::any_of(snapshot.pods, is_behind)) {
    return {silent + ": its pods are starting", "Look again in a few minutes.", {}, true};
  }
  return {silent + ", and none of its pods was found",
          Fix{"See what it selects, and bring those pods back:",
              kubectl_on(*backend.service, {"describe", "service"})} +
              or_remove};
}

// A cause gets the severity of its effect, so that it is listed first.
Findings with_causes(Finding finding, Findings causes) {
  for (auto& cause : causes) cause.severity = std::min(cause.severity, finding.severity);
  causes.push_back(std::move(finding));
  return causes;
}

Value binding_service(const Value& webhook) {
  const Value& service = webhook["clientConfig"]["service"];
  const bool binds =
      webhook["failurePolicy"].text() != "Ignore" && !webhook["rules"].items().empty();
  if (!binds || !service.is_map()) return {};
  return Value::map({{"namespace", service["namespace"]}, {"name", service["name"]}});
}

} // namespace

bool is_unavailable(const Value& api_service) {
  return api_service["spec"]["service"].is_map() &&
         condition_of(api_service, "Available")["status"].text() == "False";
}

Findings diagnose_api_service(const Value& api_service, const Backend& backend,
                              const ClusterSnapshot& snapshot) {
  const Value& available = condition_of(api_service, "Available");
  const Trace found =
      backend.has_endpoint
          ? Trace{"its Service has a ready endpoint, but the API server gets no valid answer from "
                  "it",
                  "Check the Service's port, the network from the control plane to the pod, and "
                  "the pod's "
                  "certificate and log."}
          : trace(backend, kubectl_on(api_service, {"delete", "apiservice"}), snapshot);
  const bool is_young =
      found.causes.empty() && backend.service && snapshot.has_pods &&
      (found.is_starting || !snapshot.has_lasted(available["lastTransitionTime"]));
  return with_causes(
      {.id = "apiservice-unavailable",
       .severity = is_young ? Severity::note : Severity::warning,
       .subject = path_of(api_service),
       .message = "This API is unavailable. Helm 3 and 4 work without it. But it blocks the "
                  "deletion of namespaces, and any installer that waits for it.",
       .evidence = reason_and_message(available) + "\n" + found.account,
       .fix = found.fix},
      found.causes);
}

Findings diagnose_webhooks(const std::string& kind, const Value& configuration,
                           const Backend& backend, const ClusterSnapshot& snapshot) {
  if (backend.has_endpoint) return {};
  const Trace found = trace(backend, kubectl_on(configuration, {"delete", kind}), snapshot);
  return with_causes(
      {.id = "webhook-no-endpoints",
       .severity = found.is_starting ? Severity::note : Severity::blocker,
       .subject = kind + " " + path_of(configuration),
       .message = "Nothing answers for this admission webhook, so the API server refuses every "
                  "request that it should check.",
       .evidence = found.account,
       .fix = found.fix},
      found.causes);
}

std::vector<Value> binding_services(const Value& configuration) {
  std::vector<Value> services;
  for (const auto& webhook : configuration["webhooks"].items()) {
    Value service = binding_service(webhook);
    if (service.is_map() && std::ranges::count(services, service) == 0)
      services.push_back(std::move(service));
  }
  return services;
}

} // namespace reconcile
