#include "reconcile/gateway/working_pods.hpp"

#include "chartcache/base/json.hpp"

namespace reconcile {
namespace {

// Helm compares with the wanted pods less `maxUnavailable`, which may be below zero.
constexpr int fewer_than_any = -1'000'000;

} // namespace

io::HttpResponse WorkingPods::shown(const Route& route, io::HttpResponse answer) {
  const bool is_one = !route.name.empty();
  const bool is_awaited =
      is_one ? route.is_for("apps/v1", "deployments") || route.is_for("apps/v1", "daemonsets")
             : route.is_for("apps/v1", "replicasets") && !needing_pods_.empty();
  if (!is_awaited || !answer.ok()) return answer;
  io::Value body = io::parse_json(answer.body);
  if (route.resource.plural == "deployments") {
    if (body["spec"]["replicas"].integer() > 0) {
      needing_pods_.insert(body["metadata"]["uid"].text());
    } else {
      needing_pods_.erase(body["metadata"]["uid"].text());
    }
    return answer;
  }
  if (is_one) {
    const io::Value& status = body["status"];
    if (status["desiredNumberScheduled"].integer() == 0 || status["numberReady"].integer() > 0)
      return answer;
    body.edit("status").edit("numberReady") = fewer_than_any;
    return json_answer(200, io::to_json(body));
  }
  // Helm asks for a Deployment, then for its ReplicaSets, and judges the newest.
  std::vector<io::Value> sets = body["items"].items();
  for (auto& set : sets) {
    const auto& owners = set["metadata"]["ownerReferences"].items();
    if (!owners.empty() && needing_pods_.contains(owners.front()["uid"].text()) &&
        set["status"]["readyReplicas"].integer() == 0)
      set.edit("status").edit("readyReplicas") = fewer_than_any;
  }
  body.edit("items") = io::Value::list(std::move(sets));
  return json_answer(200, io::to_json(body));
}

} // namespace reconcile
