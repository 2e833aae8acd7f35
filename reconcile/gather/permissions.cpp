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
                  bool watches) {
  if (watches) add(needed, {"list", "watch"}, resource);
  if (key.kind == "Deployment") add(needed, {"list"}, {"apps/v1", "replicasets", resource.ns});
  if (watches && (key.kind == "Deployment" || key.kind == "StatefulSet"))
    add(needed, {"list"}, {"v1", "pods", resource.ns});
}

void add_for_hook(std::vector<Permission>& needed, const Hook& hook, const Resource& resource,
                  bool watches) {
  if (hook.deleted_before || hook.deleted_after)
    add(needed, watches ? io::Strings{"delete"} : io::Strings{"get", "delete"}, resource,
        hook.key.name);
  if (watches || hook.key.kind == "Job" || hook.key.kind == "Pod")
    add(needed, {"list", "watch"}, resource);
}

void add_for_owner(std::vector<Permission>& needed, const ReleaseFacts& facts) {
  if (facts.owner.has_helm_chart() && !facts.owner.is_held)
    add(needed, {"patch"}, helm_charts_in(facts.owner.ns), facts.owner.name);
  if (facts.owner.job.state == HelmJob::State::waiting ||
      facts.owner.job.state == HelmJob::State::held)
    add(needed, {"patch"}, jobs_in(facts.owner.ns), facts.owner.job.name);
  if (should_ask_owner(facts))
    add(needed, {"patch"},
        facts.owner.kind == Owner::Kind::fleet ? bundles_in(facts.owner.ns) : cluster_repos(),
        facts.owner.name);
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

  add(needed, {"create", "update"}, records_in(cluster.history.storage(), ns));
  if (facts.uninstalls() || facts.change.verb == Verb::forget ||
      has_step(put_away_copies(facts.release), Action::remove_copy))
    add(needed, {"delete"}, records_in(cluster.history.storage(), ns));
  add_for_owner(needed, facts);
  if (!facts.inspection) return needed;
  const Inspection& inspection = *facts.inspection;
  const Objects& wanted = inspection.wanted.objects;
  const std::optional<HelmLine>& line = facts.change.line;
  need(wanted, {"get"});
  need(inspection.recreatable, {"create", "delete"});
  // Helm 3 polls, and Helm 4 watches every object.
  const bool watches = helm.major >= 4 && (!line || line->value_of("--wait") != "legacy");
  for (const auto& [key, object] : !line || line->waits() ? wanted : Objects()) {
    if (const auto resource = cluster.objects.resource_of(key, object, ns))
      add_for_wait(needed, key, *resource, watches);
  }
  Objects hooks;
  for (const auto& hook : hooks_to_run(facts, inspection)) {
    hooks[hook.key] = hook.object;
    if (const auto resource = cluster.objects.resource_of(hook.key, hook.object, ns))
      add_for_hook(needed, hook, *resource, watches);
  }
  // The rehearsal's dry runs show which writes Helm makes, and whether it may.
  if (line) return needed;

  // Our own commands name all that they may need, also where the rehearsal stops early.
  need(wanted, {"patch"});
  need(without(wanted, inspection.objects_of(*facts.release.without_copies().base())), {"create"});
  for (const auto& [number, manifest] : inspection.manifests)
    need(without(manifest.objects, wanted), {"get", "delete"});
  need(hooks, {"get", "create", "delete"});
  if (helm.major >= 4) need(hooks, {"patch"});
  return needed;
}

io::Strings denied_among(const std::vector<Permission>& permissions, Rights& rights) {
  std::set<std::string> denied;
  for (const auto& permission : permissions) {
    if (!denied.contains(permission.text()) && !rights.allow(permission))
      denied.insert(permission.text());
  }
  return {denied.begin(), denied.end()};
}

} // namespace

io::Strings denied_permissions(const ReleaseFacts& facts, Cluster& cluster) {
  if (cluster.rights.are_unlimited()) return {};
  return denied_among(needed_by(facts, cluster), cluster.rights);
}

io::Strings denied_for_lease(const ReleaseId& id, Rights& rights) {
  if (rights.are_unlimited()) return {};
  const LeaseId lease = LeaseId::of(id);
  std::vector<Permission> needed;
  add(needed, {"get", "create", "update", "delete"}, lease.resource(), lease.name);
  return denied_among(needed, rights);
}

Finding no_lease_finding(const ReleaseId& id) {
  return {.id = "permission-denied",
          .severity = Severity::warning,
          .subject = id.text(),
          .message = "This account may not use Leases, so the run takes no lock, like plain Helm.",
          .fix = {"To let runs wait for each other, add this rule to its Role in " + id.ns + ":",
                  "- apiGroups: [coordination.k8s.io]", "  resources: [leases]",
                  "  verbs: [get, list, create, update, delete]"}};
}

} // namespace reconcile
