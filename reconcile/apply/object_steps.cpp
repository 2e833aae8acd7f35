#include "reconcile/apply/steps.hpp"

#include "chartcache/base/signals.hpp"
#include "reconcile/rancher/fleet_settings.hpp"

namespace reconcile {

// As Helm makes it. It is the one write without the Lease, which lives in that namespace.
void create_namespace(ReleaseRun& run) {
  const Resource namespaces{"v1", "namespaces"};
  const std::string& name = run.id().ns;
  io::Value object;
  object.edit("metadata") =
      io::Value::map({{"name", name}, {"labels", io::Value::map({{"name", name}})}});
  // Where the chart has it too, Helm refuses one that is not marked as the release's.
  if (run.facts.inspection &&
      run.facts.inspection->wanted.objects.contains({.kind = "Namespace", .name = name})) {
    io::Value& metadata = object.edit("metadata");
    metadata.edit("labels").edit("app.kubernetes.io/managed-by") = "Helm";
    metadata.edit("annotations") = io::Value::map(
        {{"meta.helm.sh/release-name", run.id().name}, {"meta.helm.sh/release-namespace", name}});
  }
  run.has_changed = true;
  run.services.cluster.api.write("POST", namespaces.path() + "?fieldManager=helm", object,
                                 namespaces.path(name),
                                 [](const io::Value& now) { return !now.is_null(); });
}

void create_crds(ReleaseRun& run, const Objects& crds) {
  Cluster& cluster = run.services.cluster;
  for (const auto& [key, crd] : crds) {
    run.begin_write();
    cluster.objects.create(cluster.api, key, crd, run.id());
  }
  await_crds(crds, run.services);
}

void await_crds(const Objects& objects, const Services& services) {
  const io::Stopwatch waiting;
  for (const auto& [key, object] : objects) {
    while (key.is_crd() && !services.cluster.objects.serves(object) &&
           waiting.elapsed() < services.policy.request_timeout)
      io::pause_for(std::chrono::milliseconds(100));
  }
}

void remove_objects(ReleaseRun& run, const Objects& objects) {
  Cluster& cluster = run.services.cluster;
  for (const auto& [key, live] : cluster.objects.find_all(objects, run.id().ns)) {
    if (release_of_object(live) != run.id().text() || is_kept(live) || is_terminating(live))
      continue;
    run.begin_write();
    cluster.objects.remove(cluster.api, key, live, run.id().ns);
  }
}

void clear_away(ReleaseRun& run, const Objects& objects) {
  using enum LiveObjects::Dependents;
  Cluster& cluster = run.services.cluster;
  for (const auto& [key, live] : objects) {
    run.begin_write();
    cluster.objects.remove(cluster.api, key, live, run.id().ns,
                           key.kind == "StatefulSet" ? keep : remove);
  }
  run.waiter.await_gone(objects);
}

void restore_fleet_settings(ReleaseRun& run) {
  Api& api = run.services.cluster.api;
  const auto config_map = fleet_settings::read(api, run.id().ns);
  if (!config_map || !fleet_settings::patch_to_restore(*config_map)) return;
  run.begin_write();
  fleet_settings::restore(api, run.id().ns);
}

} // namespace reconcile
