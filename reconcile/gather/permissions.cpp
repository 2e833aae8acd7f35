#include "reconcile/gather/permissions.hpp"

#include <set>

#include "reconcile/kube/lease.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/plan/record_copies.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/helm_controller.hpp"

namespace reconcile {
namespace {

void add(std::vector<Permission>& needed, const io::Strings& verbs, const Resource& resource,
         const std::string& name = {}) {
  for (const auto& verb : verbs) {
    // Rules for single objects do not apply to these.
    const bool for_collection = verb == "create" || verb == "list" || verb == "watch";
    needed.push_back({verb, resource, for_collection ? "" : name});
  }
}

void add_for_wait(std::vector<Permission>& needed, const ObjectKey& key, const Resource& resource,
                  HelmVersion helm) {
  // Helm 4 watches every object.
  if (key.is_workload() || key.kind == "Job" || helm.major >= 4)
    add(needed, {"list", "watch"}, resource);
  if (key.is_workload() && helm.major >= 4) add(needed, {"list"}, {"v1", "pods", resource.ns});
  if (key.kind == "Deployment") add(needed, {"list"}, {"apps/v1", "replicasets", resource.ns});
}

std::vector<Permission> needed_by(const ReleaseFacts& facts, Cluster& cluster) {
  const HelmVersion helm = facts.helm;
  const std::string& ns = facts.id().ns;
  std::vector<Permission> needed;
  const auto need = [&](const Objects& objects, const io::Strings& verbs) {
    for (const auto& [key, object] : objects) {
      const auto resource = cluster.objects.resource_of(key, object, ns);
      if (!resource) continue;
      add(needed, verbs, *resource, key.name);
    }
  };
  const auto need_to_wait_for = [&](const Objects& objects) {
    for (const auto& [key, object] : objects) {
      if (const auto resource = cluster.objects.resource_of(key, object, ns))
        add_for_wait(needed, key, *resource, helm);
    }
  };

  add(needed, {"create", "update"}, records_in(cluster.history.storage(), ns));
  if (facts.uninstalls() || facts.change.verb == Verb::forget ||
      has_step(put_away_copies(facts.release), Action::remove_copy))
    add(needed, {"delete"}, records_in(cluster.history.storage(), ns));
  if (facts.owner.has_helm_chart() && !facts.owner.is_held)
    add(needed, {"patch"}, helm_charts_in(facts.owner.ns), facts.owner.name);
  if (facts.owner.job.state == HelmJob::State::waiting ||
      facts.owner.job.state == HelmJob::State::held)
    add(needed, {"patch"}, jobs_in(facts.owner.ns), facts.owner.job.name);
  if (should_ask_owner(facts))
    add(needed, {"patch"},
        facts.owner.kind == Owner::Kind::fleet ? bundles_in(facts.owner.ns) : cluster_repos(),
        facts.owner.name);
  if (!facts.inspection) return needed;
  const Inspection& inspection = *facts.inspection;
  const Objects& wanted = inspection.wanted.objects;
  need(wanted, {"get", "patch"});
  if (!facts.change.line || facts.change.line->waits()) need_to_wait_for(wanted);
  need(without(wanted, inspection.objects_of(*facts.release.without_copies().base())), {"create"});
  for (const auto& [number, manifest] : inspection.manifests)
    need(without(manifest.objects, wanted), {"get", "delete"});
  need(inspection.recreatable, {"create", "delete"});
  Objects hooks;
  for (const auto& hook : hooks_to_run(facts, inspection)) hooks[hook.key] = hook.object;
  need(hooks, {"get", "create", "delete"});
  if (helm.major >= 4) need(hooks, {"patch"});
  need_to_wait_for(hooks);
  return needed;
}

} // namespace

io::Strings PermissionCheck::denied_for(const ReleaseFacts& facts) {
  return may_do_anything() ? io::Strings() : denied_among(needed_by(facts, cluster_));
}

io::Strings PermissionCheck::denied_for_lease(const ReleaseId& id) {
  if (may_do_anything()) return {};
  const auto denied_on = [&](const LeaseId& lease) {
    std::vector<Permission> needed;
    add(needed, {"get", "create", "update", "delete"}, lease.resource(), lease.name);
    return denied_among(needed);
  };
  const io::Strings denied = denied_on(LeaseId::of(id));
  return denied.empty() || denied_on(LeaseId::of_cluster()).empty() ? io::Strings() : denied;
}

bool PermissionCheck::may_do_anything() {
  if (!may_do_anything_) may_do_anything_ = is_allowed(cluster_.api, {"*", {"*/*", "*"}});
  return *may_do_anything_;
}

io::Strings PermissionCheck::denied_among(const std::vector<Permission>& permissions) {
  std::set<std::string> asked;
  std::set<std::string> denied;
  for (const auto& permission : permissions) {
    const std::string text = permission.text();
    if (denied.contains(text) || !asked.insert(text + " " + permission.name).second) continue;
    if (!is_allowed(cluster_.api, permission)) denied.insert(text);
  }
  return {denied.begin(), denied.end()};
}

} // namespace reconcile
