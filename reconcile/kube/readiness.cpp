#include "reconcile/kube/readiness.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace reconcile {
namespace {

using io::Value;

struct Pods {
  std::int64_t wanted = 0;
  std::int64_t to_update = 0;
  std::int64_t updated = 0;
  std::int64_t available = 0;
  std::int64_t old = 0;
};

Pods pods_of(const Value& workload) {
  const Value& spec = workload["spec"];
  const Value& status = workload["status"];
  const bool by_hand = spec["updateStrategy"]["type"].text() == "OnDelete";
  if (workload["kind"].text() == "DaemonSet") {
    const auto wanted = status["desiredNumberScheduled"].integer();
    return {wanted, by_hand ? 0 : wanted, status["updatedNumberScheduled"].integer(),
            status["numberAvailable"].integer()};
  }
  const auto wanted = spec["replicas"].integer(1);
  if (workload["kind"].text().starts_with("Replica")) // These do not replace their pods.
    return {.wanted = wanted, .available = status["readyReplicas"].integer()};
  const auto updated = status["updatedReplicas"].integer();
  if (workload["kind"].text() == "StatefulSet") {
    const auto held_back = spec["updateStrategy"]["rollingUpdate"]["partition"].integer();
    return {wanted, by_hand ? 0 : wanted - held_back, updated, status["readyReplicas"].integer()};
  }
  const auto available = status["availableReplicas"].integer();
  if (spec["paused"].is_true()) return {}; // It will not move, however long we wait.
  return {wanted, wanted, updated, available, status["replicas"].integer() - updated};
}

bool has_run_a_container(const Value& pod) {
  const auto has_run = [](const Value& container) {
    return !container["state"].has("waiting") || container["lastState"].has("terminated");
  };
  const Value& status = pod["status"];
  return status["phase"].text() != "Pending" ||
         std::ranges::any_of(status["initContainerStatuses"].items(), has_run) ||
         std::ranges::any_of(status["containerStatuses"].items(), has_run);
}

std::optional<std::string> unreadiness_of_job(const Value& job) {
  for (const auto& condition : job["status"]["conditions"].items()) {
    if (condition["status"].text() != "True") continue;
    if (condition["type"].text() == "Complete") return std::nullopt;
    if (condition["type"].text() == "Failed") return "failed: " + condition["reason"].text();
  }
  return "has not finished";
}

std::optional<std::string> unreadiness_of_pod(const Value& pod) {
  const Value& status = pod["status"];
  if (status["phase"].text() == "Succeeded" || has_condition(pod, "Ready")) return std::nullopt;
  return fmt::format("is {}, and not ready", status["phase"].text());
}

} // namespace

bool has_condition(const Value& object, std::string_view type) {
  return std::ranges::any_of(object["status"]["conditions"].items(), [&](const Value& condition) {
    return condition["type"].text() == type && condition["status"].text() == "True";
  });
}

bool is_running_task(const Value& live) {
  const std::string& kind = live["kind"].text();
  const std::string& phase = live["status"]["phase"].text();
  if (kind == "Pod") return phase != "Succeeded" && phase != "Failed";
  return kind == "Job" && !has_condition(live, "Complete") && !has_condition(live, "Failed");
}

bool has_never_started(ClusterReader& reader, const Value& live) {
  if (!is_running_task(live)) return false;
  if (live["kind"].text() == "Pod") return !has_run_a_container(live);
  const Value& status = live["status"];
  if (status["failed"].integer() + status["succeeded"].integer() > 0) return false;
  std::vector<Value> pods;
  const auto denial = try_reading([&] {
    pods = reader.list({"v1", "pods", live["metadata"]["namespace"].text()},
                       {.labels = "controller-uid=" + live["metadata"]["uid"].text()});
  });
  return !denial && std::ranges::none_of(pods, has_run_a_container);
}

bool has_succeeded(const Value& live) {
  return has_condition(live, "Complete") || live["status"]["phase"].text() == "Succeeded";
}

bool is_awaited_by_helm(const Value& live) {
  return !live["spec"]["paused"].is_true() &&
         live["spec"]["updateStrategy"]["type"].text() != "OnDelete";
}

std::optional<std::string> unreadiness_of(const Value& workload) {
  const std::string& kind = workload["kind"].text();
  const Value& status = workload["status"];
  if (is_terminating(workload)) return "is being deleted";
  if (kind == "Pod") return unreadiness_of_pod(workload);
  if (kind == "Job") return unreadiness_of_job(workload);
  if (kind == "PersistentVolumeClaim")
    return status["phase"].text() == "Bound" ? std::nullopt : std::optional("is not bound");
  if (kind == "Service") {
    const bool lacks_address = workload["spec"]["type"].text() == "LoadBalancer" &&
                               !workload["spec"].has("externalIPs") &&
                               status["loadBalancer"]["ingress"].items().empty();
    return lacks_address ? std::optional("has no load balancer address") : std::nullopt;
  }
  if (workload["status"]["observedGeneration"].integer() <
      workload["metadata"]["generation"].integer()) {
    return "its controller has not seen the change";
  }
  const Pods pods = pods_of(workload);
  if (pods.updated < pods.to_update) {
    return fmt::format("{} of {} pods updated", pods.updated, pods.to_update);
  }
  if (pods.old > 0) return "the new pods are not ready";
  if (pods.available < pods.wanted) {
    return fmt::format("{} of {} pods ready", pods.available, pods.wanted);
  }
  return std::nullopt;
}

std::vector<Unready> find_unready(LiveObjects& cluster, const Objects& objects,
                                  const std::string& release_namespace) {
  Objects awaited;
  std::ranges::copy_if(objects, std::inserter(awaited, awaited.end()), [](const auto& entry) {
    const ObjectKey& key = entry.first;
    return key.runs_pods() || (key.kind == "Job" && key.group == "batch") ||
           (key.group.empty() && (key.kind == "PersistentVolumeClaim" || key.kind == "Service"));
  });
  const Objects found = cluster.find_all(awaited, release_namespace);
  std::vector<Unready> unready;
  for (const auto& [key, object] : awaited) {
    if (const Value& live = object_in(found, key); !live.is_null()) {
      if (auto reason = unreadiness_of(live)) unready.push_back({key, std::move(*reason), live});
    } else if (key.runs_pods() && key.kind != "Pod") { // An ended pod may have been cleaned up.
      unready.push_back({key, "does not exist"});
    }
  }
  return unready;
}

} // namespace reconcile
