#include "reconcile/gather/inspect.hpp"

#include <algorithm>

#include "reconcile/gather/gather.hpp"
#include "reconcile/kube/dependents.hpp"
#include "reconcile/kube/dry_run.hpp"

namespace reconcile {
namespace {

using io::Value;

bool is_stateful_set(const ObjectKey& key) {
  return key.is_workload() && key.kind == "StatefulSet";
}

// Those of `these` that `those` lacks, or has in another form.
Objects differing(const Objects& these, const Objects& those) {
  Objects found;
  for (const auto& [key, object] : these) {
    if (!those.contains(key) || those.at(key) != object) found.emplace(key, object);
  }
  return found;
}

// Any revision since the deployed one may have left its form in the cluster.
Objects written_by(const Manifest& manifest, const ReleaseEvidence& evidence) {
  Objects written;
  for (const auto& [number, other] : evidence.manifests)
    written.merge(differing(manifest.objects, other.objects));
  return written;
}

// The hooks of the last step, and of a rollback before it.
Objects hooks_of(const ReleaseEvidence& evidence, const Manifest& wanted) {
  Objects hooks = wanted.hook_objects_at(evidence.action());
  const int base = evidence.release.base()->number;
  if (evidence.manifests.contains(base))
    hooks.merge(evidence.manifests.at(base).hook_objects_at("rollback"));
  return hooks;
}

class Inspector {
 public:
  Inspector(ReleaseEvidence& evidence, Cluster& cluster)
      : evidence_(evidence), ns_(evidence.target.id.ns), cluster_(cluster),
        dependents_(cluster.api, cluster.objects) {}

  void look_up(const Objects& objects) {
    for (const auto& [key, object] : objects) {
      evidence_.live.erase(key);
      try {
        if (auto live = cluster_.objects.find(key, object, ns_))
          evidence_.live[key] = {.object = *live, .owner = owner_of(*live), .kept = is_kept(*live)};
      } catch (const io::Error& error) {
        // The missing right is a blocker already, and must not hide the others.
        if (error.fault() != io::Fault::access || evidence_.denied_permissions.empty()) throw;
      }
    }
  }

  // For objects that may be deleted, or scaled down.
  void look_under(const Objects& objects) {
    for (const auto& [key, object] : objects) {
      if (!evidence_.live.contains(key)) continue;
      LiveObject& live = evidence_.live.at(key);
      if (key.is_crd()) live.instances = cluster_.objects.count_instances(live.object);
      if (is_stateful_set(key)) look_at_claims(live);
      if (key.holds_data() || !may_list_data_) continue;
      may_list_data_ =
          if_permitted("whether a deleted object owns a claim", evidence_.findings,
                       [&] { live.dependents.merge(dependents_.owned_by(live.object)); });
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
    const bool server_side = evidence_.helm_applies_server_side && sets_method.server_side_apply;
    std::vector<RejectedWrite> rejected;
    const auto try_write = [&](const ObjectKey& key, const Value& object, const auto& send) {
      const auto resource = cluster_.objects.resource_of(key, object, ns_);
      if (!resource) return;
      const Value live = evidence_.live.contains(key) ? evidence_.live.at(key).object : Value();
      if (const auto reply = send(PlannedWrite{*resource, object, live, server_side}))
        rejected.push_back({key, object, reply->status, reply->message()});
    };
    for (const auto& [key, object] : written_by(manifest, evidence_)) {
      try_write(key, object, [&](PlannedWrite write) {
        return dry_run_object(cluster_.api, std::move(write), evidence_.target.id);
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
  // By their names, since the controller may not yet have made itself their owner.
  void look_at_claims(LiveObject& set) {
    const Value& policy = set.object["spec"]["persistentVolumeClaimRetentionPolicy"];
    const bool deletes = policy["whenDeleted"].text() == "Delete";
    const auto list = [&] { set.claims = dependents_.claims_of(set.object); };
    if (deletes || policy["whenScaled"].text() == "Delete") {
      list(); // Not to know would risk the data.
    } else {
      if_permitted("the claims of a StatefulSet", evidence_.findings, list);
    }
    if (!deletes) return;
    for (const auto& [claim, pod] : set.claims) set.dependents.insert(claim);
  }

  ReleaseEvidence& evidence_;
  const std::string& ns_;
  Cluster& cluster_;
  Dependents dependents_;
  bool may_list_data_ = true;
};

Objects stateful_sets_in(Objects objects) {
  std::erase_if(objects, [](const auto& entry) { return !is_stateful_set(entry.first); });
  return objects;
}

} // namespace

void inspect_objects(ReleaseEvidence& evidence, Cluster& cluster) {
  if (!evidence.wanted) return;
  const Manifest& wanted = *evidence.wanted;
  const Release& release = evidence.release;
  Inspector inspector(evidence, cluster);

  const Objects written = written_by(wanted, evidence);
  Objects may_go = hooks_of(evidence, wanted);
  for (const auto& [number, manifest] : evidence.manifests) {
    may_go.merge(without(manifest.objects, wanted.objects));
    may_go.merge(without(manifest.objects, evidence.objects_of(*release.base())));
  }
  may_go.merge(stateful_sets_in(written));
  inspector.look_up(without(written, may_go));
  inspector.look_up(may_go);
  inspector.look_under(may_go);
  if (evidence.course == Course::stay) return;

  // An upgrade compares with the deployed manifest, and a rollback with the newest.
  evidence.removed_apis =
      inspector.unserved(evidence.objects_of(evidence.goal ? *release.newest() : *release.base()));
  evidence.unknown_kinds = inspector.unserved(wanted.objects);
  evidence.unknown_kinds.merge(inspector.unserved(wanted.hook_objects_at(evidence.action())));
  evidence.rejected_writes = inspector.dry_run(wanted, evidence.action(),
                                               evidence.goal ? *evidence.goal : *release.newest());

  Objects rejected;
  for (const auto& write : evidence.rejected_writes) rejected.emplace(write.key, write.object);
  inspector.look_under(without(rejected, may_go)); // The advice may be to delete one.
}

void inspect_recovery(ReleaseEvidence& evidence, Cluster& cluster) {
  const Revision& base = *evidence.release.base();
  const Manifest& manifest = evidence.manifests.at(base.number);
  Inspector inspector(evidence, cluster);
  Objects unseen = written_by(manifest, evidence);
  std::erase_if(unseen, [&](const auto& entry) { return evidence.live.contains(entry.first); });
  inspector.look_up(unseen);
  evidence.rejected_recovery_writes = inspector.dry_run(manifest, "rollback", base);
  for (const auto& [key, object] :
       inspector.unserved(evidence.objects_of(*evidence.release.newest()))) {
    evidence.rejected_recovery_writes.push_back(
        {key, object, 404, "it does not serve " + key.kind + " in " + object["apiVersion"].text()});
  }
}

void inspect_deletions(ReleaseEvidence& evidence, const Step& step, Cluster& cluster) {
  Objects objects = step.deletes;
  if (evidence.wanted && (step.action == Action::upgrade || step.action == Action::rollback)) {
    objects.merge(hooks_of(evidence, *evidence.wanted));
    objects.merge(stateful_sets_in(written_by(*evidence.wanted, evidence)));
  }
  Inspector inspector(evidence, cluster);
  inspector.look_up(objects);
  inspector.look_under(objects);
}

} // namespace reconcile
