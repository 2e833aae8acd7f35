#include "reconcile/gather/inspect.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <functional>

#include "reconcile/gather/gather.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

using io::Value;

// The hooks that a plan's steps could run.
Objects possible_hooks(const ReleaseFacts& facts, const Inspection& inspection) {
  if (!facts.runs_hooks()) return {};
  Objects hooks =
      inspection.wanted.hook_objects_at(facts.move == Move::upgrade ? "upgrade" : "rollback");
  if (facts.is<ScriptedUpgrade>())
    hooks.merge(inspection.manifests.at(facts.release.without_copies().base()->number)
                    .hook_objects_at("rollback"));
  return hooks;
}

class Inspector {
 public:
  Inspector(const ReleaseFacts& facts, Findings& findings, Cluster& cluster)
      : facts_(facts), findings_(findings), cluster_(cluster),
        dependents_(cluster.api, cluster.objects) {}

  LiveState look(const Inspection& inspection) {
    Objects may_go = possible_hooks(facts_, inspection);
    for (const auto& [number, manifest] : inspection.manifests) {
      may_go.merge(without(manifest.objects, inspection.wanted.objects));
      // A script's rollback deletes what only an attempt has.
      if (facts_.is<ScriptedUpgrade>()) may_go.merge(Objects(manifest.objects));
    }
    LiveState live;
    for (const auto& [key, object] : without(inspection.wanted.objects, may_go))
      look_up(live, key, object);
    for (const auto& [key, object] : may_go) {
      look_up(live, key, object);
      look_under(live, key);
    }
    return live;
  }

  // For an object that may be deleted.
  void look_under(LiveState& state, const ObjectKey& key) {
    if (!state.objects.contains(key)) return;
    LiveObject& live = state.objects.at(key);
    const auto instances = key.is_crd() ? cluster_.objects.instances_of(live.object) : std::nullopt;
    if (instances) live.instances = instances->size();
    const std::string& ns = live.object["metadata"]["namespace"].text();
    if (forbidden_.contains(ns) || (key.holds_data() && !instances)) return;
    const bool is_known = if_permitted("whether a deleted object owns a claim", findings_, [&] {
      live.dependents =
          instances ? dependents_.owned_by_any(*instances) : dependents_.owned_by(live.object);
    });
    if (!is_known) forbidden_.insert(ns);
  }

 private:
  void look_up(LiveState& state, const ObjectKey& key, const Value& object) {
    try {
      if (auto live = cluster_.objects.find(key, object, facts_.id().ns))
        state.objects[key] = {*live};
      if (key.is_workload() && key.kind == "StatefulSet") look_at_claims(state, key, object);
    } catch (const io::Error& error) {
      // A missing right that is a blocker already must not hide the other blockers.
      if (error.fault() != io::Fault::access || facts_.denied_permissions.empty()) throw;
    }
  }

  // Also of a set that does not exist: its pods and claims may.
  void look_at_claims(LiveState& state, const ObjectKey& key, const Value& object) {
    const Value& live = state.object(key);
    const auto list = [&] {
      state.claims[key] = dependents_.claims_of(live.is_null() ? object : live,
                                                key.ns.empty() ? facts_.id().ns : key.ns);
    };
    const auto deletes_claims = [](const Value& set) {
      const Value& policy = set["spec"]["persistentVolumeClaimRetentionPolicy"];
      return policy["whenDeleted"].text() == "Delete" || policy["whenScaled"].text() == "Delete";
    };
    if (deletes_claims(live) || deletes_claims(object)) {
      list(); // Not to know would risk the data.
    } else {
      if_permitted("the claims of a StatefulSet", findings_, list);
    }
  }

  const ReleaseFacts& facts_;
  Findings& findings_;
  Cluster& cluster_;
  Dependents dependents_;
  std::set<std::string> forbidden_; // The namespaces whose claims may not be listed.
};

Objects unserved(Objects objects, const ReleaseId& id, LiveObjects& cluster) {
  std::erase_if(objects, [&](const auto& entry) {
    return cluster.resource_of(entry.first, entry.second, id.ns).has_value();
  });
  return objects;
}

void try_hooks(const ReleaseFacts& facts, const Step& step, Rehearsal& rehearsal,
               Cluster& cluster) {
  for (const auto& hook : facts.hooks_of(step)) {
    const auto resource = cluster.objects.resource_of(hook.key, hook.object, facts.id().ns);
    if (!resource || !facts.inspection) continue;
    if (const auto reply = dry_run_hook(cluster.api, *resource, hook,
                                        facts.inspection->live.objects.contains(hook.key),
                                        step.method == ApplyMethod::server_side))
      rehearsal.rejected.push_back({hook.key, reply->status, reply->message()});
  }
}

} // namespace

Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects) {
  return io::during(
      fmt::format("the manifest of {}, revision {}", id.text(), revision.number), [&] {
        return parse_manifest(revision.manifest + revision.hooks, id.ns,
                              std::bind_front(&LiveObjects::is_cluster_wide, &objects));
      });
}

Inspection begin_inspection(const ReleaseFacts& facts, const Revision& wanted,
                            LiveObjects& objects) {
  const Release real = facts.release.without_copies();
  Inspection inspection{
      .id = real.id, .mask = Mask(facts.release), .wanted = manifest_of(wanted, real.id, objects)};
  for (const auto* revisions : {&real.revisions, &real.also_deployed}) {
    for (const auto& revision : *revisions) {
      inspection.manifests[revision.number] = manifest_of(revision, real.id, objects);
      inspection.mask.add_secrets(inspection.objects_of(revision));
    }
  }
  inspection.writers = real.recent_writers();
  inspection.mask.add(wanted.values);
  inspection.mask.add_secrets(inspection.wanted.objects);
  inspection.mask.add_secrets(possible_hooks(facts, inspection));
  return inspection;
}

void inspect_objects(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster) {
  inspection.live = Inspector(facts, facts.findings, cluster).look(inspection);
  Objects secrets;
  for (const auto& [key, live] : inspection.live.objects)
    secrets[key] = key.kind == "Secret" ? live.object : Value();
  inspection.mask.add_secrets(secrets);
  if (facts.move == Move::stay) return;

  inspection.removed_apis =
      unserved(inspection.objects_of(compared_by_helm(facts.release.without_copies(), facts.move)),
               facts.id(), cluster.objects);
  inspection.unknown_kinds = unserved(inspection.wanted.objects, facts.id(), cluster.objects);
  inspection.unknown_kinds.merge(
      unserved(possible_hooks(facts, inspection), facts.id(), cluster.objects));
}

void complete_rehearsals(ReleaseFacts& facts, Steps& steps, Cluster& cluster) {
  Inspector inspector(facts, facts.findings, cluster);
  bool may_list_webhooks = true;
  const auto name_webhook = [&](RejectedWrite& write) {
    may_list_webhooks =
        may_list_webhooks && if_permitted("which webhook fails", facts.findings, [&] {
          write.webhook = find_failing_webhook(cluster.api, write.message);
        });
  };
  for (auto& step : steps) {
    if (!step.rehearsal) continue;
    Rehearsal& rehearsal = *step.rehearsal;
    rehearsal.record = {}; // It holds the whole chart.
    try_hooks(facts, step, rehearsal, cluster);
    if (rehearsal.rejected_record) name_webhook(*rehearsal.rejected_record);
    for (auto& write : rehearsal.rejected) {
      name_webhook(write);
      // The advice may be to delete it.
      if (facts.inspection) inspector.look_under(facts.inspection->live, write.key);
    }
  }
}

bool is_as_inspected(const ReleaseFacts& facts, Cluster& cluster) {
  if (!facts.inspection) return true;
  const LiveState& before = facts.inspection->live;
  Findings told_by_plan;
  const LiveState now = Inspector(facts, told_by_plan, cluster).look(*facts.inspection);
  return now.claims == before.claims &&
         std::ranges::equal(now.objects, before.objects, [](const auto& a, const auto& b) {
           return a.first == b.first && a.second.instances == b.second.instances &&
                  a.second.dependents == b.second.dependents &&
                  without_bookkeeping(a.second.object) == without_bookkeeping(b.second.object);
         });
}

} // namespace reconcile
