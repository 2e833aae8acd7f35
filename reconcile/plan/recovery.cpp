#include "reconcile/plan/recovery.hpp"

#include <algorithm>

#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/writes.hpp"

namespace reconcile {
namespace {

using io::Value;

// Whether `abandoned` has a field that an upgrade from `base` to `wanted` would not touch.
// `blind` is for the kinds that Helm patches without looking at the live object.
bool leaves_field(const Value& abandoned, const Value& base, const Value& wanted, bool blind) {
  if (abandoned == base || abandoned == wanted) return false;
  if (base == wanted && (blind || base.is_null())) return true;
  const auto member_stays = [&](const Value::Member& member) {
    return leaves_field(member.value, base[member.key], wanted[member.key], blind);
  };
  // Containers, variables, volumes and the like are merged by name.
  const auto item_stays = [&](const Value& item) {
    const std::string& name = item["name"].text();
    return !blind && !name.empty() &&
           leaves_field(item, item_named(base, name), item_named(wanted, name), blind);
  };
  return std::ranges::any_of(abandoned.members(), member_stays) ||
         std::ranges::any_of(abandoned.items(), item_stays);
}

bool leaves_fields(const Objects& abandoned, const Objects& base, const Objects& wanted) {
  return std::ranges::any_of(abandoned, [&](const auto& entry) {
    const auto& [key, object] = entry;
    return base.contains(key) && wanted.contains(key) &&
           leaves_field(object, base.at(key), wanted.at(key), is_patched_blindly(key));
  });
}

// The objects of any revision that exist, are this release's, and are in neither `from` nor `to`.
Objects orphans_of(const Inspection& inspection, const Objects& from, const Objects& to) {
  Objects orphans;
  for (const auto& [number, manifest] : inspection.manifests) {
    orphans.merge(deletable(without(without(manifest.objects, from), to), inspection));
  }
  std::erase_if(orphans, [&](const auto& entry) {
    return inspection.live.at(entry.first).owner != inspection.id.text();
  });
  return orphans;
}

Objects exposed_by_rollback(const Inspection& inspection, const Objects& newest,
                            const Objects& base, const Objects& wanted) {
  Objects exposed = without(base, wanted);
  std::erase_if(exposed, [&](const auto& entry) {
    const auto& [key, object] = entry;
    return !inspection.live.contains(key) || !newest.contains(key) || !is_kept(newest.at(key)) ||
           is_kept(object);
  });
  return exposed;
}

// A CRD is for its own guard, which lets an empty one go.
bool must_stay(const ObjectKey& key, const Inspection& inspection) {
  return !key.is_crd() && takes_data_along(key, inspection);
}

bool should_roll_back(const Release& release, const Inspection& inspection,
                      const Objects& rollback_deletes, const Objects& orphans) {
  const Revision* deployed = release.deployed();
  const Revision& newest = *release.newest();
  if (deployed == nullptr || deployed == &newest || deployed != release.last_good()) return false;
  // The detour must not cost an object that the target has too, or one that holds data.
  const Step rollback{Action::rollback, "", deployed->number, rollback_deletes};
  const auto is_harmless = [&](const Deletion& deletion) {
    const bool is_wanted =
        deletion.route == Deletion::Route::dropped && !orphans.contains(deletion.key);
    return !is_wanted && !must_stay(deletion.key, inspection);
  };
  const bool harmless = inspection.rejected_recovery_writes.empty() &&
                        std::ranges::all_of(deletions_of(rollback, inspection), is_harmless);
  // Server-side apply drops by itself the fields that Helm no longer sets. Helm 3 cannot do it.
  const bool stale_fields =
      !(newest.server_side_apply && inspection.helm_applies_server_side) &&
      leaves_fields(inspection.objects_of(newest), inspection.objects_of(*deployed),
                    inspection.wanted.objects);
  return harmless && (!rollback_deletes.empty() || stale_fields);
}

} // namespace

Recovery plan_recovery(const AssessedRelease& assessed, const Inspection& inspection,
                       const Policy& policy) {
  const Release& release = assessed.release;
  const Objects& wanted = inspection.wanted.objects;
  const Objects& newest = inspection.objects_of(*release.newest());
  const Objects& base = inspection.objects_of(*release.base());

  Recovery recovery;
  Objects orphans = orphans_of(inspection, assessed.has_goal<Upgrade>() ? base : newest, wanted);
  if (assessed.has_goal<Upgrade>()) {
    Objects deletes = deletable(without(newest, base), inspection);
    // A script cannot edit Helm's records, so a rollback is its only cure for a wrong status.
    const bool only_cure = policy.for_script &&
                           (is_pending(release.newest()->status) || !release.also_deployed.empty());
    Objects exposed = exposed_by_rollback(inspection, newest, base, wanted);
    if (only_cure || (exposed.empty() && should_roll_back(release, inspection, deletes, orphans))) {
      recovery = {
          .roll_back = true, .rollback_deletes = std::move(deletes), .exposed = std::move(exposed)};
    }
  }
  for (const auto& entry : without(orphans, recovery.rollback_deletes)) {
    (must_stay(entry.first, inspection) ? recovery.spared : recovery.leftovers).insert(entry);
  }
  return recovery;
}

} // namespace reconcile
