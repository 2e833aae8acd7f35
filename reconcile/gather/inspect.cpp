#include "reconcile/gather/inspect.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "reconcile/gather/gather.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/plan/writes.hpp"

namespace reconcile {
namespace {

using io::Value;

bool is_stateful_set(const ObjectKey& key) {
  return key.is_workload() && key.kind == "StatefulSet";
}

// The hooks of the last step, and of a rollback before it.
Objects hooks_of(const Release& release, const Inspection& inspection) {
  Objects hooks = inspection.wanted_hooks();
  hooks.merge(inspection.manifests.at(release.base()->number).hook_objects_at("rollback"));
  return hooks;
}

// Nothing where the chart does not render.
std::optional<Revision> wanted_revision(const ReleaseFacts& facts) {
  if (facts.has_goal<Stay>()) return *facts.release.newest();
  if (const Revision* to = facts.rollback_to()) return *to;
  if (!facts.preview || facts.preview->record.is_null()) return std::nullopt;
  Revision planned{.number = static_cast<int>(facts.preview->record["version"].integer())};
  read_payload(facts.preview->record, planned);
  return planned;
}

class Inspector {
 public:
  Inspector(Inspection& inspection, Findings& findings, Cluster& cluster)
      : inspection_(inspection), findings_(findings), ns_(inspection.id.ns), cluster_(cluster),
        dependents_(cluster.api, cluster.objects) {}

  // A missing right that is a blocker already must not hide the other blockers.
  void look_up(const Objects& objects, bool may_be_forbidden = false) {
    for (const auto& [key, object] : objects) {
      inspection_.live.erase(key);
      try {
        if (auto live = cluster_.objects.find(key, object, ns_))
          inspection_.live[key] = {
              .object = *live, .owner = owner_of(*live), .kept = is_kept(*live)};
      } catch (const io::Error& error) {
        if (error.fault() != io::Fault::access || !may_be_forbidden) throw;
      }
    }
  }

  // For objects that may be deleted, or scaled down.
  void look_under(const Objects& objects) {
    for (const auto& [key, object] : objects) {
      if (!inspection_.live.contains(key)) continue;
      LiveObject& live = inspection_.live.at(key);
      if (key.is_crd()) live.instances = cluster_.objects.count_instances(live.object);
      if (is_stateful_set(key)) look_at_claims(live);
      if (key.holds_data() || !may_list_data_) continue;
      may_list_data_ = if_permitted("whether a deleted object owns a claim", findings_, [&] {
        live.dependents.merge(dependents_.owned_by(live.object));
      });
    }
  }

  Objects unserved(Objects objects) {
    std::erase_if(objects, [&](const auto& entry) {
      return cluster_.objects.resource_of(entry.first, entry.second, ns_).has_value();
    });
    return objects;
  }

  std::vector<RejectedWrite> dry_run(const Manifest& manifest, const std::string& action,
                                     const Revision& sets_method) {
    const bool server_side = inspection_.helm_applies_server_side && sets_method.server_side_apply;
    std::vector<RejectedWrite> rejected;
    const auto try_write = [&](const ObjectKey& key, const Value& object, const auto& send) {
      const auto resource = cluster_.objects.resource_of(key, object, ns_);
      if (!resource) return;
      const Value live = inspection_.live.contains(key) ? inspection_.live.at(key).object : Value();
      if (const auto reply = send(PlannedWrite{*resource, object, live, server_side}))
        rejected.push_back({key, object, reply->status, reply->message(), failing_webhook(*reply)});
    };
    for (const auto& [key, object] : written_by(manifest, inspection_, server_side)) {
      try_write(key, object, [&](PlannedWrite write) {
        return dry_run_object(cluster_.api, std::move(write), inspection_.id);
      });
    }
    for (const auto& hook : manifest.hooks) {
      if (!hook.runs_at(action)) continue;
      try_write(hook.key, hook.object, [&](PlannedWrite write) {
        return dry_run_hook(cluster_.api, std::move(write), hook.deleted_before);
      });
    }
    return rejected;
  }

 private:
  std::optional<WebhookEntry> failing_webhook(const Reply& reply) {
    std::optional<WebhookEntry> webhook;
    may_list_webhooks_ = may_list_webhooks_ && if_permitted("which webhook fails", findings_, [&] {
                           webhook = find_failing_webhook(cluster_.api, reply.message());
                         });
    return webhook;
  }

  // By their names, since the controller may not yet have made itself their owner.
  void look_at_claims(LiveObject& set) {
    const Value& policy = set.object["spec"]["persistentVolumeClaimRetentionPolicy"];
    const bool deletes = policy["whenDeleted"].text() == "Delete";
    const auto list = [&] { set.claims = dependents_.claims_of(set.object); };
    if (deletes || policy["whenScaled"].text() == "Delete") {
      list(); // Not to know would risk the data.
    } else {
      if_permitted("the claims of a StatefulSet", findings_, list);
    }
    if (!deletes) return;
    for (const auto& [claim, pod] : set.claims) set.dependents.insert(claim);
  }

  Inspection& inspection_;
  Findings& findings_;
  const std::string& ns_;
  Cluster& cluster_;
  Dependents dependents_;
  bool may_list_data_ = true;
  bool may_list_webhooks_ = true;
};

Objects stateful_sets_in(Objects objects) {
  std::erase_if(objects, [](const auto& entry) { return !is_stateful_set(entry.first); });
  return objects;
}

} // namespace

Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects) {
  return io::during(
      fmt::format("the manifest of {}, revision {}", id.text(), revision.number), [&] {
        return parse_manifest(revision.manifest + revision.hooks, id.ns,
                              std::bind_front(&LiveObjects::is_cluster_wide, &objects));
      });
}

std::optional<Inspection> begin_inspection(const ReleaseFacts& facts, LiveObjects& objects) {
  const auto wanted = wanted_revision(facts);
  if (!wanted) return std::nullopt;
  const Release& release = facts.release;
  Inspection inspection{.id = release.id,
                        .action = facts.has_goal<Upgrade>() ? Action::upgrade : Action::rollback,
                        .mask = Mask(release),
                        .wanted = manifest_of(*wanted, release.id, objects)};
  inspection.writes_all = facts.is_repair && release.deployed() == nullptr;
  for (const auto* revisions : {&release.revisions, &release.also_deployed}) {
    for (const auto& revision : *revisions) {
      inspection.manifests[revision.number] = manifest_of(revision, release.id, objects);
      inspection.mask.add_secrets(inspection.objects_of(revision));
    }
  }
  inspection.mask.add(wanted->values);
  inspection.mask.add_secrets(inspection.wanted.objects);
  inspection.mask.add_secrets(inspection.wanted_hooks());
  return inspection;
}

void inspect_objects(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster) {
  const Manifest& wanted = inspection.wanted;
  const Release& release = facts.release;
  Inspector inspector(inspection, facts.findings, cluster);

  Objects may_go = hooks_of(release, inspection);
  for (const auto& [number, manifest] : inspection.manifests) {
    may_go.merge(without(manifest.objects, wanted.objects));
    may_go.merge(without(manifest.objects, inspection.objects_of(*release.base())));
  }
  may_go.merge(stateful_sets_in(wanted.objects));
  inspector.look_up(without(wanted.objects, may_go), facts.lacks_permissions());
  inspector.look_up(may_go, facts.lacks_permissions());
  inspector.look_under(may_go);
  if (facts.has_goal<Stay>()) return;
  const Revision* to = facts.rollback_to();

  // An upgrade compares with the deployed manifest, and a rollback with the newest.
  inspection.removed_apis = inspector.unserved(
      inspection.objects_of(to != nullptr ? *release.newest() : *release.base()));
  inspection.unknown_kinds = inspector.unserved(wanted.objects);
  inspection.unknown_kinds.merge(inspector.unserved(inspection.wanted_hooks()));
  inspection.rejected_writes = inspector.dry_run(wanted, std::string(name_of(inspection.action)),
                                                 to != nullptr ? *to : *release.newest());

  Objects rejected;
  for (const auto& write : inspection.rejected_writes) rejected.emplace(write.key, write.object);
  inspector.look_under(without(rejected, may_go)); // The advice may be to delete one.
}

void inspect_recovery(ReleaseFacts& facts, Inspection& inspection, Cluster& cluster) {
  const Revision& base = *facts.release.base();
  const Manifest& manifest = inspection.manifests.at(base.number);
  Inspector inspector(inspection, facts.findings, cluster);
  Objects unseen = manifest.objects;
  std::erase_if(unseen, [&](const auto& entry) { return inspection.live.contains(entry.first); });
  inspector.look_up(unseen, facts.lacks_permissions());
  inspection.rejected_recovery_writes = inspector.dry_run(manifest, "rollback", base);
  for (const auto& [key, object] :
       inspector.unserved(inspection.objects_of(*facts.release.newest()))) {
    inspection.rejected_recovery_writes.push_back(
        {key, object, 404, "it does not serve " + key.kind + " in " + object["apiVersion"].text()});
  }
}

Inspection inspect_deletions(const Release& release, Inspection inspection, const Step& step,
                             Cluster& cluster) {
  Objects objects = step.deletes;
  if (step.action == Action::upgrade || step.action == Action::rollback) {
    objects.merge(hooks_of(release, inspection));
    objects.merge(stateful_sets_in(inspection.wanted.objects));
  }
  Findings told_by_plan;
  Inspector inspector(inspection, told_by_plan, cluster);
  inspector.look_up(objects);
  inspector.look_under(objects);
  return inspection;
}

} // namespace reconcile
