#include "reconcile/plan/recovery.hpp"

#include <algorithm>

#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/fields.hpp"

namespace reconcile {
namespace {

// A Secret may be the only key to a volume, and nobody knows what goes with a custom object.
bool is_known_to_hold_nothing(const ObjectKey& key) {
  return key.kind == "APIService" ||
         (is_built_in(key) && key.kind != "Secret" && !key.holds_data());
}

// Helm itself would leave it. CRDs have their own guard, which allows deleting an empty one.
bool must_stay(const ObjectKey& key, const Inspection& inspection, const Policy& policy) {
  const auto may_be_a_loss = [&](const Deletion& deletion) {
    return !is_known_to_hold_nothing(deletion.key) &&
           !is_deletion_allowed(deletion.key, inspection.id, policy);
  };
  return !key.is_crd() && std::ranges::any_of(deletions_with(key, inspection), may_be_a_loss);
}

// Server-side apply drops only the fields that the same manager has applied.
bool is_applied_by_helm(const io::Value& live) {
  return std::ranges::any_of(live["metadata"]["managedFields"].items(), [](const io::Value& entry) {
    return entry["manager"].text() == "helm" && entry["operation"].text() == "Apply";
  });
}

bool server_side_undoes_attempts(const ReleaseFacts& facts, const Release& real) {
  const int since = real.last_good()->number;
  const bool all_are_server_side = std::ranges::all_of(real.revisions, [&](const Revision& each) {
    return each.number < since || each.server_side_apply || !each.damage.empty();
  });
  if (!all_are_server_side) return false;
  if (!facts.inspection || real.newest() == real.deployed()) return true;
  const Inspection& inspection = *facts.inspection;
  return std::ranges::all_of(inspection.wanted.objects, [&](const auto& entry) {
    const io::Value& live = inspection.live.object(entry.first);
    return live.is_null() || is_applied_by_helm(live);
  });
}

} // namespace

const Revision& compared_by_helm(const Release& real, Verb verb) {
  return verb == Verb::upgrade ? *real.base() : *real.newest();
}

Objects objects_to_compare(const ReleaseFacts& facts, const Inspection& inspection,
                           const Policy& policy) {
  const Release real = facts.release.without_copies();
  const Objects& wanted = inspection.wanted.objects;
  Objects compared = inspection.objects_of(compared_by_helm(real, facts.change.verb));

  // An attempt may have died before it made an object, whose name someone else has taken since.
  const Revision& good = *real.last_good();
  std::erase_if(compared, [&](const auto& entry) {
    const ObjectKey& key = entry.first;
    const io::Value& live = inspection.live.object(key);
    return !wanted.contains(key) && !live.is_null() &&
           release_of_object(live) != facts.id().text() &&
           !(was_deployed(good) && inspection.objects_of(good).contains(key));
  });
  compared.merge(orphans_of(facts, inspection, policy).removable);
  // An uninstall looks for that annotation only in the manifest.
  if (facts.uninstalls())
    std::erase_if(compared,
                  [&](const auto& entry) { return is_kept(inspection.live.object(entry.first)); });

  // At an object that exists and is not compared, a rollback fails. From Helm 4.2 it goes on, but
  // its client-side patch deletes the fields that others have set.
  for (const auto& entry : wanted) {
    if (facts.rolls_back() && inspection.live.objects.contains(entry.first)) compared.insert(entry);
  }
  if (apply_method_for(facts) == ApplyMethod::server_side) return compared;
  return with_leftover_fields(std::move(compared), inspection.applied, inspection);
}

Objects with_leftover_fields(Objects compared, const std::vector<int>& others,
                             const Inspection& inspection) {
  for (const auto& [key, wanted] : inspection.wanted.objects) {
    const io::Value& live = inspection.live.object(key);
    if (live.is_null()) continue;
    // An upgrade that adopts an object compares it with itself.
    io::Value form = compared.contains(key) ? compared.at(key) : wanted;
    for (const int number : others) {
      const io::Value& other = object_in(inspection.manifests.at(number).objects, key);
      if (!other.is_null() && other != form && other != wanted)
        form = with_leftovers(key, std::move(form), other, wanted, live);
    }
    if (compared.contains(key) || form != wanted) compared[key] = std::move(form);
  }
  return compared;
}

Orphans orphans_of(const ReleaseFacts& facts, const Inspection& inspection, const Policy& policy) {
  const Objects& compared =
      inspection.objects_of(compared_by_helm(facts.release.without_copies(), facts.change.verb));
  Orphans orphans;
  for (const auto& [number, manifest] : inspection.manifests) {
    for (const auto& [key, object] : manifest.objects) {
      const io::Value& live = inspection.live.object(key);
      if (compared.contains(key) || inspection.wanted.objects.contains(key) ||
          release_of_object(live) != facts.id().text() || is_kept(live) || is_terminating(live))
        continue;
      (must_stay(key, inspection, policy) ? orphans.spared : orphans.removable)[key] = object;
    }
  }
  return orphans;
}

ApplyMethod apply_method_for(const ReleaseFacts& facts) {
  if (facts.helm.major < 4) return ApplyMethod::client_side;
  if (facts.uninstalls()) return ApplyMethod::server_side; // Of its hooks.
  if (const auto& line = facts.change.line) {
    const std::string asked = line->value_of("--server-side");
    if (asked == "false") return ApplyMethod::client_side;
    // Helm refuses --force-conflicts for any other method.
    if (asked == "true" || facts.change.installs || line->is_on("--force-conflicts"))
      return ApplyMethod::server_side;
  }
  const Release real = facts.release.without_copies();
  const Revision* to = facts.rollback_to();
  const bool by_default = (to != nullptr ? to : real.newest())->server_side_apply;
  const bool is_as_plain_helm = facts.change.line && real.newest() == real.deployed();
  // Fleet's next apply would meet our fields, and it never forces a conflict.
  if (by_default && facts.owner.kind != Owner::Kind::fleet &&
      (is_as_plain_helm || server_side_undoes_attempts(facts, real)))
    return ApplyMethod::server_side;
  // An upgrade follows the newest record, which may be a copy of the last good one.
  return by_default || real.last_good()->server_side_apply ? ApplyMethod::client_side_forced
                                                           : ApplyMethod::client_side;
}

Objects crds_to_create(const ReleaseFacts& facts, const Inspection& inspection) {
  Objects crds;
  if (!facts.rolls_back()) return crds;
  for (const auto& entry : inspection.wanted.objects) {
    if (!entry.first.is_crd() || inspection.live.objects.contains(entry.first)) continue;
    const Objects crd{entry};
    const auto needs_it = [&](const auto& other) { return has_crd_of(other.first, crd); };
    if (std::ranges::any_of(inspection.unknown_kinds, needs_it) ||
        std::ranges::any_of(inspection.removed_apis, needs_it))
      crds.insert(entry);
  }
  return crds;
}

} // namespace reconcile
