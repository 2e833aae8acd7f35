#include "reconcile/rancher/fleet_bundles.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/chart/constraint.hpp"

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

// A paused Cluster and a Schedule show only in the BundleDeployment.
FleetBundle::Pause pause_of(const Value& bundle, const Value& deployment) {
  using Pause = FleetBundle::Pause;
  if (bundle["spec"]["paused"].is_true()) return Pause::bundle;
  if (deployment["spec"]["paused"].is_true()) return Pause::cluster;
  return deployment["spec"]["offSchedule"].is_true() ? Pause::schedule : Pause::none;
}

io::Time start_of_agent(const Value& pod) {
  if (pod["metadata"].has("deletionTimestamp")) return io::Time::min();
  io::Time first = io::Time::max();
  for (const auto& container : pod["status"]["containerStatuses"].items()) {
    const Value& running = container["state"]["running"];
    // That container runs no Helm.
    if (running.is_map() && container["name"].text() != "fleet-agent-clusterstatus")
      first =
          std::min(first, io::parse_time(running["startedAt"].text()).value_or(io::Time::min()));
  }
  const bool tells_nothing =
      pod["status"]["phase"].text() != "Pending" && !pod["status"].has("containerStatuses");
  return tells_nothing ? io::Time::min() : first;
}

// From 0.7. An image whose tag is no version is taken to be new.
bool recovers_pending_release(const Value& pod) {
  const auto& containers = pod["spec"]["containers"].items();
  const std::string image = containers.empty() ? "" : containers.front()["image"].text();
  return chartcache::satisfies(io::split(image, ':').back(), ">=0.7.0-0").value_or(true);
}

FleetAgent read_agent(ClusterReader& reader, const Revision& revision, const Value& deployment) {
  FleetAgent agent;
  const std::string& ns = revision.chart_annotations["fleet.cattle.io/agent-namespace"].text();
  if (!is_namespace_name(ns)) return agent;
  const bool has_work =
      pause_of({}, deployment) == FleetBundle::Pause::none &&
      deployment["spec"]["deploymentID"] != deployment["status"]["appliedDeploymentID"];
  reader.for_each({"v1", "pods", ns}, {.labels = "app=fleet-agent"}, [&](const Value& pod) {
    agent.starts.push_back(start_of_agent(pod));
    // The BundleDeployment of an outside Rancher cannot be seen, and may well have work.
    agent.will_recover =
        agent.will_recover || ((has_work || deployment.is_null()) && recovers_pending_release(pod));
  });
  for (const char* type : {"Installed", "Deployed"})
    agent.last_error = std::max(
        agent.last_error, io::parse_time(failure_in(deployment, type)["lastUpdateTime"].text()));
  return agent;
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

bool agent_would_uninstall(ClusterReader& reader, const Release& release, const Revision& goal) {
  // With those annotations on the newest revision too, a rollback changes nothing in this.
  if (fleet_deployment_of(goal).empty() || !fleet_deployment_of(*release.newest()).empty())
    return false;
  // The BundleDeployment of an outside Rancher cannot be seen. It has spared the deployed revision.
  const bool is_downstream = reader.resources_in(bundles_in("").api_version).empty();
  if (is_downstream && release.deployed() != nullptr && release.deployed()->number == goal.number)
    return false;
  return !read_agent(reader, goal, {}).starts.empty() &&
         !find_bundle_deployment(reader, {release.id, {goal}});
}

std::string problem_of(const Value& deployment) {
  for (const char* type : {"Installed", "Deployed"}) {
    if (const Value& failure = failure_in(deployment, type); !failure.is_null())
      return failure["message"].text().empty() ? fmt::format("{} is False", type)
                                               : failure["message"].text();
  }
  if (is_modified(deployment)) return "its objects are modified";
  // The agent may name no object.
  const bool is_ready = deployment["status"]["nonReadyStatus"].items().empty() &&
                        failure_in(deployment, "Ready").is_null();
  return is_ready ? "" : objects_not_ready;
}

bool is_field_conflict(std::string_view problem) {
  return io::contains(problem, "Apply failed with");
}

std::string managed_chart_of(const Value& bundle) {
  // The Bundle's own name proves nothing, and is cut short where the chart's is long.
  const Value& metadata = bundle["metadata"];
  for (const auto& owner : metadata["ownerReferences"].items()) {
    if (owner["kind"].text() == "ManagedChart") return owner["name"].text();
  }
  const Value& annotations = metadata["annotations"];
  return annotations["objectset.rio.cattle.io/owner-gvk"].text().ends_with("Kind=ManagedChart")
             ? annotations["objectset.rio.cattle.io/owner-name"].text()
             : "";
}

std::pair<Owner, FleetAgent> read_fleet(ClusterReader& reader, const Release& release) {
  const Value deployment = find_bundle_deployment(reader, release).value_or(Value());
  const FleetAgent agent = read_agent(reader, *release.newest(), deployment);
  if (deployment.is_null()) return {{Owner::Kind::fleet}, agent};

  Owner owner{Owner::Kind::fleet, local_workspace,
              deployment["metadata"]["labels"]["fleet.cattle.io/bundle-name"].text()};
  const Value& spec = deployment["spec"];
  if (const auto seconds = spec["options"]["helm"]["timeoutSeconds"].integer(); seconds > 0)
    owner.timeout = std::chrono::seconds(seconds);
  const std::string& cluster = deployment["metadata"]["labels"]["fleet.cattle.io/cluster"].text();
  if (const auto bundle = reader.get(bundles_in(owner.ns), owner.name))
    owner.bundle = {pause_of(*bundle, deployment), problem_of(deployment),
                    cluster.empty() ? "local" : cluster, managed_chart_of(*bundle)};
  return {owner, agent};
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
