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

void add_scaled_down_claims(std::vector<Deletion>& deletions, const Manifest& manifest,
                            const Inspection& inspection) {
  for (const auto& [key, live] : inspection.live) {
    if (live.claims.empty() || !manifest.objects.contains(key)) continue;
    const io::Value& spec = manifest.objects.at(key)["spec"];
    if (spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"].text() != "Delete") continue;
    const auto has_pod = [](const io::Value& of, std::int64_t number) {
      const std::int64_t first = of["ordinals"]["start"].integer();
      return number >= first && number < first + of["replicas"].integer(1);
    };
    // Where no revision sets the count, an autoscaler does, and Helm leaves it alone.
    const auto sets_count = [&, &set = key](const auto& entry) {
      const Objects& objects = entry.second.objects;
      return objects.contains(set) && objects.at(set)["spec"].has("replicas");
    };
    if (!spec.has("replicas") && std::ranges::none_of(inspection.manifests, sets_count)) continue;
    for (const auto& [claim, pod] : live.claims) {
      if (has_pod(live.object["spec"], pod) && !has_pod(spec, pod))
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
