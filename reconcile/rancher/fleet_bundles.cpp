#include "reconcile/rancher/fleet_bundles.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace reconcile {
namespace {

using io::Value;

constexpr const char* local_workspace = "fleet-local";

// Null unless that condition is False.
const Value& failure_in(const Value& deployment, std::string_view type) {
  const Value& conditions = deployment["status"]["conditions"];
  for (const auto& condition : conditions.items()) {
    if (condition["type"].text() == type && condition["status"].text() == "False") return condition;
  }
  return conditions[type]; // A list has no members.
}

bool is_modified(const Value& deployment) {
  return !deployment["status"]["modifiedStatus"].items().empty();
}

io::Time start_of_agent(const Value& pod) {
  if (pod["metadata"].has("deletionTimestamp")) return io::Time::min();
  io::Time first = io::Time::max();
  for (const auto& container : pod["status"]["containerStatuses"].items()) {
    const Value& running = container["state"]["running"];
    if (running.is_map())
      first =
          std::min(first, io::parse_time(running["startedAt"].text()).value_or(io::Time::min()));
  }
  const bool tells_nothing =
      pod["status"]["phase"].text() != "Pending" && !pod["status"].has("containerStatuses");
  return tells_nothing ? io::Time::min() : first;
}

} // namespace

std::optional<Value> find_bundle_deployment(ClusterReader& reader, const Release& release) {
  std::string name = fleet_deployment_of(*release.newest());
  if (name.empty()) name = fleet_deployment_of(*release.last_good());
  // On a Rancher's own cluster, each downstream cluster may have one of the same name.
  const Selection local{.labels =
                            fmt::format("fleet.cattle.io/bundle-namespace={}", local_workspace)};
  for (auto& deployment : reader.list({"fleet.cattle.io/v1alpha1", "bundledeployments"}, local)) {
    const std::string& deployed = deployment["status"]["release"].text();
    if (deployment["metadata"]["name"].text() == name &&
        (deployed.empty() || deployed.starts_with(release.id.text() + ":")))
      return std::move(deployment);
  }
  return std::nullopt;
}

std::string problem_of(const Value& deployment) {
  for (const char* type : {"Installed", "Deployed"}) {
    if (const Value& failure = failure_in(deployment, type); !failure.is_null())
      return failure["message"].text().empty() ? fmt::format("{} is False", type)
                                               : failure["message"].text();
  }
  return is_modified(deployment) ? "its objects are modified" : "";
}

Owner read_fleet_owner(ClusterReader& reader, const Release& release) {
  const auto deployment = find_bundle_deployment(reader, release);
  if (!deployment) return {Owner::Kind::fleet};
  Owner owner{Owner::Kind::fleet, local_workspace,
              (*deployment)["metadata"]["labels"]["fleet.cattle.io/bundle-name"].text()};
  const Value& spec = (*deployment)["spec"];
  if (const auto seconds = spec["options"]["helm"]["timeoutSeconds"].integer(); seconds > 0)
    owner.timeout = std::chrono::seconds(seconds);
  if (const auto bundle = reader.get(bundles_in(owner.ns), owner.name))
    owner.bundle = {(*bundle)["spec"]["paused"].is_true() || spec["paused"].is_true(),
                    problem_of(*deployment)};
  return owner;
}

std::vector<io::Time> read_agent_starts(ClusterReader& reader, const Revision& revision) {
  const std::string& ns = revision.chart_annotations["fleet.cattle.io/agent-namespace"].text();
  std::vector<io::Time> starts;
  if (!is_namespace_name(ns)) return starts;
  reader.for_each({"v1", "pods", ns}, {.labels = "app=fleet-agent"},
                  [&](const Value& pod) { starts.push_back(start_of_agent(pod)); });
  return starts;
}

std::int64_t force_sync(Api& api, const Owner& owner) {
  const auto generation_of = [](const Value& bundle) {
    return bundle["spec"]["forceSyncGeneration"].integer();
  };
  const std::int64_t next =
      generation_of(api.get(bundles_in(owner.ns), owner.name).value_or(Value())) + 1;
  const std::string path = bundles_in(owner.ns).path(owner.name);
  Value patch;
  patch.edit("spec").edit("forceSyncGeneration") = next;
  if (api.write("PATCH", path, patch, path,
                [&](const Value& now) { return generation_of(now) >= next; }))
    return next;
  throw io::Error(io::Fault::busy, fmt::format("the Bundle {}/{} is gone", owner.ns, owner.name));
}

SyncState sync_state_of(const Value& deployment, std::int64_t generation) {
  const Value& spec = deployment["spec"];
  const Value& status = deployment["status"];
  if (spec["options"]["forceSyncGeneration"].integer() < generation ||
      spec["deploymentID"] != status["appliedDeploymentID"])
    return SyncState::waiting;
  if (!failure_in(deployment, "Installed").is_null()) return SyncState::failed;
  if (status["syncGeneration"].integer() < generation || !status["ready"].is_true())
    return SyncState::waiting;
  return is_modified(deployment) ? SyncState::modified : SyncState::ready;
}

} // namespace reconcile
