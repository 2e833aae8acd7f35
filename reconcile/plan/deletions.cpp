#include "reconcile/plan/deletions.hpp"

#include <algorithm>

namespace reconcile {
namespace {

using Route = Deletion::Route;

// The manifest that a step gives to Helm; null for a step without Helm.
const Manifest* manifest_of(const Step& step, const Inspection& inspection) {
  if (step.action == inspection.action) return &inspection.wanted;
  return step.action == Action::rollback ? &inspection.manifests.at(step.revision) : nullptr;
}

void add_hooks(std::vector<Deletion>& deletions, const Manifest& manifest, Action action,
               const Inspection& inspection) {
  for (const auto& hook : manifest.hooks) {
    if (!hook.runs_at(std::string(name_of(action))) || !inspection.live.contains(hook.key))
      continue;
    // A plan lists what a run that succeeds will delete, but data must also survive one that fails.
    const bool risks_data = hook.deleted_on_failure && takes_data_along(hook.key, inspection);
    // helm.sh/resource-policy does not protect it.
    if (hook.deleted_before || hook.deleted_after || risks_data)
      deletions.push_back({hook.key, Route::hook});
  }
}

// A field of the object's spec after Helm's write. One that no revision sets is left as it is.
template <class Field>
io::Value after_write(const ObjectKey& key, const Manifest& manifest, const Inspection& inspection,
                      const Field& field_of) {
  const auto sets_it = [&](const Manifest& other) {
    return other.objects.contains(key) && !field_of(other.objects.at(key)["spec"]).is_null();
  };
  const bool is_helms =
      sets_it(manifest) || std::ranges::any_of(inspection.manifests, [&](const auto& entry) {
        return sets_it(entry.second);
      });
  return field_of((is_helms ? manifest.objects.at(key) : inspection.live.at(key).object)["spec"]);
}

void add_scaled_down_claims(std::vector<Deletion>& deletions, const Manifest& manifest,
                            const Inspection& inspection) {
  const auto when_scaled = [](const io::Value& spec) {
    return spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"];
  };
  const auto replicas = [](const io::Value& spec) { return spec["replicas"]; };
  const auto start = [](const io::Value& spec) { return spec["ordinals"]["start"]; };
  const auto is_among = [](std::int64_t pod, const io::Value& first, const io::Value& count) {
    return pod >= first.integer() && pod < first.integer() + count.integer(1);
  };
  for (const auto& [key, live] : inspection.live) {
    if (live.claims.empty() || !manifest.objects.contains(key) ||
        after_write(key, manifest, inspection, when_scaled).text() != "Delete")
      continue;
    const io::Value first = after_write(key, manifest, inspection, start);
    const io::Value count = after_write(key, manifest, inspection, replicas);
    const io::Value& now = live.object["spec"];
    for (const auto& [claim, pod] : live.claims) {
      if (is_among(pod, start(now), replicas(now)) && !is_among(pod, first, count))
        deletions.push_back({claim, Route::scale_down, key});
    }
  }
}

} // namespace

std::vector<Deletion> deletions_of(const Step& step, const Inspection& inspection) {
  std::vector<Deletion> deletions;
  const Manifest* manifest = manifest_of(step, inspection);
  if (manifest != nullptr) add_hooks(deletions, *manifest, step.action, inspection);
  for (const auto& [key, object] : step.deletes) {
    if (inspection.live.contains(key)) deletions.push_back({key});
  }
  for (const auto& deletion : std::vector(deletions)) {
    for (const auto& dependent : inspection.live.at(deletion.key).dependents) {
      deletions.push_back({dependent, Route::dependent, deletion.key});
    }
  }
  if (manifest != nullptr) add_scaled_down_claims(deletions, *manifest, inspection);

  std::set<ObjectKey> seen;
  for (auto& deletion : deletions) {
    if (deletion.key.ns == inspection.id.ns) deletion.key.ns.clear();
  }
  std::erase_if(deletions, [&](const Deletion& each) { return !seen.insert(each.key).second; });
  return deletions;
}

Objects deletable(const Objects& objects, const Inspection& inspection) {
  Objects found = objects;
  std::erase_if(found, [&](const auto& entry) {
    const auto live = inspection.live.find(entry.first);
    return live == inspection.live.end() || live->second.kept;
  });
  return found;
}

bool takes_data_along(const ObjectKey& key, const Inspection& inspection) {
  const auto live = inspection.live.find(key);
  return key.holds_data() || (live != inspection.live.end() && !live->second.dependents.empty());
}

} // namespace reconcile
