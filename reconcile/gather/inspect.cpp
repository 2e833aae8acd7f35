#include "reconcile/gather/inspect.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <functional>

#include "chartcache/base/parallel.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/mounts.hpp"
#include "reconcile/plan/pruned_fields.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t hooks_at_once = 8;

Objects objects_of(const std::vector<Hook>& hooks) {
  Objects objects;
  for (const auto& hook : hooks) objects.emplace(hook.key, hook.object);
  return objects;
}

IsClusterWide scopes_by(LiveObjects& objects) {
  return std::bind_front(&LiveObjects::is_cluster_wide, &objects);
}

class Inspector {
 public:
  Inspector(const ReleaseFacts& facts, Findings& findings, Cluster& cluster)
      : facts_(facts), findings_(findings), cluster_(cluster),
        dependents_(cluster.api, cluster.objects) {}

  LiveState look(const Inspection& inspection) {
    Objects may_go = objects_of(hooks_to_run(facts_, inspection));
    may_go.merge(objects_of(inspection.next_hooks));
    may_go.merge(Objects(inspection.recreatable));

    for (const auto& [number, manifest] : inspection.manifests) {
      may_go.merge(without(manifest.objects, inspection.wanted.objects));
      // A script's rollback deletes what only an attempt has.
      if (facts_.change.is_by_helm_alone) may_go.merge(Objects(manifest.objects));
    }
    cluster_.objects.read_ahead(may_go, facts_.id().ns);
    if (!may_go.empty()) dependents_.read_ahead(facts_.id().ns);
    LiveState live;
    for (const auto& [key, object] : without(inspection.wanted.objects, may_go))
      look_up(live, key, object);
    for (const auto& [key, object] : may_go) {
      look_up(live, key, object);
      look_under(live, key);
    }
    return live;
  }

  // One list for each namespace, which the claims of a StatefulSet have often brought already.
  void look_at_mounted_claims(Inspection& inspection) {
    std::set<std::string> namespaces;
    const auto note = [&](const ObjectKey& key, const Value& object) {
      for (const auto& mount : mounts_of(key, object)) {
        if (!mount.claim.empty()) namespaces.insert(key.ns);
      }
    };
    for (const auto& [key, live] : inspection.live.objects) note(key, live.object);
    for (const auto& [number, manifest] : inspection.manifests) {
      for (const auto& [key, object] : manifest.objects) note(key, object);
    }
    for (const auto& ns : namespaces) {
      if_permitted("whether a workload loses its claim", findings_, [&] {
        for (const auto& [key, claim] : dependents_.data_in(ns.empty() ? facts_.id().ns : ns))
          inspection.live.all_claims[{.kind = key.kind, .name = key.name, .ns = ns}] = claim;
      });
    }
  }

  // For an object that may be deleted.
  void look_under(LiveState& state, const ObjectKey& key) {
    if (!state.objects.contains(key)) return;
    LiveObject& live = state.objects.at(key);
    const auto instances = key.is_crd() ? cluster_.objects.instances_of(live.object) : std::nullopt;
    if (instances) live.instances = instances->size();
    const std::string& ns = live.object["metadata"]["namespace"].text();
    if (forbidden_.contains(ns) || (key.holds_data() && !key.is_custom() && !instances)) return;
    const bool is_known = if_permitted("whether a deleted object owns a claim", findings_, [&] {
      live.dependents =
          instances ? dependents_.owned_by_any(*instances) : dependents_.owned_by(live.object);
    });
    if (!is_known) forbidden_.insert(ns);
    if (const auto& denial = dependents_.unread())
      if_permitted("whether a deleted object owns data through another object", findings_,
                   [&] { denial->raise(); });
  }

 private:
  void look_up(LiveState& state, const ObjectKey& key, const Value& object) {
    auto denial = try_reading([&] {
      if (auto live = cluster_.objects.find(key, object, facts_.id().ns))
        state.objects[key] = {.object = *live};
      if (key.is_crd() && is_terminating(state.object(key)))
        state.objects[key].holders = cluster_.objects.holders_of(state.object(key));
    });
    // Helm does not delete what it may not read. Where it has to read, that right was checked.
    if (denial && facts_.change.line) return;
    if (!denial && key.is_workload() && key.kind == "StatefulSet")
      denial = try_reading([&] { look_at_claims(state, key, object); });
    // A missing right that is a blocker already must not hide the other blockers.
    if (denial && facts_.denied_permissions.empty()) denial->raise();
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
      list(); // Without this answer, data could be lost.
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

// Reads a CRD's objects only if its schema narrows.
void look_for_pruned_fields(LiveObject& crd, const Value& wanted, Findings& findings, Api& api) {
  const auto schemas = narrower_schemas(crd.object, wanted);
  if (schemas.empty()) return;
  const Value& spec = crd.object["spec"];
  const Resource resource{spec["group"].text() + "/" + stored_version_of(crd.object)["name"].text(),
                          spec["names"]["plural"].text()};
  try {
    api.for_each(resource, {}, [&](const Value& object) {
      std::set<std::string> fields;
      for (const Value* schema : schemas) fields.merge(fields_pruned_by(*schema, object));
      for (const auto& field : fields) ++crd.pruned_fields[field];
    });
  } catch (const io::Error& error) {
    // A dead conversion webhook may be what the upgrade is to cure.
    if (error.fault() == io::Fault::interrupted) throw;
    findings.push_back({.id = "check-not-run",
                        .severity = Severity::note,
                        .message = fmt::format("Not checked, since its objects cannot be listed: "
                                               "whether {} drops fields that they have.",
                                               key_of(wanted).text())});
  }
}

Objects unserved(Objects objects, const ReleaseId& id, LiveObjects& cluster) {
  std::erase_if(objects, [&](const auto& entry) {
    return cluster.resource_of(entry.first, entry.second, id.ns).has_value();
  });
  return objects;
}

void try_hooks(const ReleaseFacts& facts, const Step& step, Rehearsal& rehearsal,
               const Services& services) {
  if (!facts.inspection) return;
  struct Trial {
    Hook hook;
    Resource resource;
    bool exists = false;
    std::optional<Reply> refusal;
  };
  std::vector<Trial> trials;
  const Objects removed = left_hooks_of(facts).in_the_way;
  for (auto& hook : facts.hooks_of(step)) {
    hook.deleted_before = hook.deleted_before || removed.contains(hook.key);
    if (const auto resource =
            services.cluster.objects.resource_of(hook.key, hook.object, facts.id().ns))
      trials.push_back({hook, *resource, facts.inspection->live.objects.contains(hook.key)});
  }
  io::in_parallel(trials.size(), hooks_at_once, [&](std::size_t i) {
    auto& [hook, resource, exists, refusal] = trials[i];
    refusal = dry_run_hook(*services.cluster.api.sibling(services.policy.request_timeout), resource,
                           hook, exists, step.method == ApplyMethod::server_side);
  });
  for (const auto& [hook, resource, exists, refusal] : trials) {
    if (refusal) rehearsal.rejected.push_back({hook.key, refusal->status, refusal->message()});
  }
}

} // namespace

Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects) {
  return io::during(
      fmt::format("the manifest of {}, revision {}", id.text(), revision.number), [&] {
        return parse_manifest(revision.manifest + revision.hooks_text(), id.ns, scopes_by(objects));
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
      inspection.mask.add_objects(inspection.objects_of(revision));
      inspection.mask.add_objects(objects_of(inspection.manifests[revision.number].hooks));
    }
  }
  inspection.applied = real.applied_revisions();
  inspection.wanted_number = wanted.number;
  inspection.values = wanted.values;
  inspection.chart_defaults = wanted.chart_defaults;
  inspection.mask.add(wanted.values);
  inspection.mask.add_objects(inspection.wanted.objects);
  inspection.mask.add_objects(objects_of(inspection.wanted.hooks));
  if (!facts.upgrades() && !facts.uninstalls())
    inspection.next_hooks = next_hooks_of(real, scopes_by(objects));
  return inspection;
}

std::optional<Inspection> begin_inspection_of_hooks(const ReleaseFacts& facts,
                                                    LiveObjects& objects) {
  const Release real = facts.release.without_copies();
  Inspection inspection{.id = real.id,
                        .mask = Mask(facts.release),
                        .next_hooks = next_hooks_of(real, scopes_by(objects))};
  if (inspection.next_hooks.empty()) return std::nullopt;
  for (const auto& revision : real.revisions) inspection.manifests[revision.number] = {};
  return inspection;
}

void inspect_objects(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster) {
  Inspector inspector(facts, facts.findings, cluster);
  inspection.live = inspector.look(inspection);
  Objects secrets;
  for (const auto& [key, live] : inspection.live.objects)
    secrets[key] = key.kind == "Secret" ? live.object : Value();
  inspection.mask.add_objects(secrets);
  if (!facts.runs_helm()) return;

  inspector.look_at_mounted_claims(inspection);
  for (auto& [key, live] : inspection.live.objects) {
    if (key.is_crd() && inspection.wanted.objects.contains(key))
      look_for_pruned_fields(live, inspection.wanted.objects.at(key), facts.findings, cluster.api);
  }
  if (!facts.change.installs)
    inspection.removed_apis = unserved(
        inspection.objects_of(compared_by_helm(facts.release.without_copies(), facts.change.verb)),
        facts.id(), cluster.objects);
  inspection.unknown_kinds = unserved(inspection.wanted.objects, facts.id(), cluster.objects);
  inspection.unknown_kinds.merge(
      unserved(objects_of(hooks_to_run(facts, inspection)), facts.id(), cluster.objects));
}

void complete_rehearsals(ReleaseFacts& facts, Steps& steps, const Services& services) {
  Cluster& cluster = services.cluster;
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
    if (facts.inspection) {
      facts.inspection->mask.add_objects(rehearsal.secrets_read);
      facts.inspection->mask.add_objects(rehearsal.stored);
    }
    facts.secrets_read.merge(rehearsal.secrets_read);
    // Helm may read a manifest otherwise than we do. What it deletes is what counts.
    for (const auto& [key, object] : rehearsal.deleted) {
      if (facts.inspection && !facts.change.is_by_helm_alone &&
          facts.inspection->live.objects.try_emplace(key, LiveObject{object}).second)
        inspector.look_under(facts.inspection->live, key);
    }
    try_hooks(facts, step, rehearsal, services);
    if (facts.inspection && step.is_rehearsed() && &step == last_helm_step(steps))
      check_addresses(*facts.inspection, rehearsal, cluster.api);
    if (auto& record = rehearsal.rejected_record; record) name_webhook(*record);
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
