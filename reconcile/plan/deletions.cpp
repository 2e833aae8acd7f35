#include "reconcile/plan/deletions.hpp"

#include <algorithm>

namespace reconcile {
namespace {

using Route = Deletion::Route;

// The manifest that a step gives to Helm; null for a step without Helm.
const Manifest* manifest_of(const Step& step, const ReleaseEvidence& evidence) {
  const bool is_recovery = step.action == Action::rollback && !evidence.goal;
  if (is_recovery && evidence.manifests.contains(step.revision))
    return &evidence.manifests.at(step.revision);
  const bool runs_helm = step.action == Action::upgrade || step.action == Action::rollback;
  return runs_helm && evidence.wanted ? &*evidence.wanted : nullptr;
}

void add_hooks(std::vector<Deletion>& deletions, const Manifest& manifest, Action action,
               const ReleaseEvidence& evidence) {
  for (const auto& hook : manifest.hooks) {
    if (!hook.runs_at(std::string(name_of(action))) || !evidence.live.contains(hook.key)) continue;
    // A plan lists what a run that succeeds will delete, but data must also survive one that fails.
    const bool risks_data = hook.deleted_on_failure && takes_data_along(hook.key, evidence);
    // helm.sh/resource-policy does not protect it.
    if (hook.deleted_before || hook.deleted_after || risks_data)
      deletions.push_back({hook.key, Route::hook});
  }
}

void add_scaled_down_claims(std::vector<Deletion>& deletions, const Manifest& manifest,
                            const ReleaseEvidence& evidence) {
  for (const auto& [key, live] : evidence.live) {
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
    if (!spec.has("replicas") && std::ranges::none_of(evidence.manifests, sets_count)) continue;
    for (const auto& [claim, pod] : live.claims) {
      if (has_pod(live.object["spec"], pod) && !has_pod(spec, pod))
        deletions.push_back({claim, Route::scale_down, key});
    }
  }
}

} // namespace

std::vector<Deletion> deletions_of(const Step& step, const ReleaseEvidence& evidence) {
  std::vector<Deletion> deletions;
  const Manifest* manifest = manifest_of(step, evidence);
  if (manifest != nullptr) add_hooks(deletions, *manifest, step.action, evidence);
  for (const auto& [key, object] : step.deletes) {
    if (evidence.live.contains(key)) deletions.push_back({key});
  }
  for (const auto& deletion : std::vector(deletions)) {
    for (const auto& dependent : evidence.live.at(deletion.key).dependents) {
      deletions.push_back({dependent, Route::dependent, deletion.key});
    }
  }
  if (manifest != nullptr) add_scaled_down_claims(deletions, *manifest, evidence);

  std::set<ObjectKey> seen;
  for (auto& deletion : deletions) {
    if (deletion.key.ns == evidence.target.id.ns) deletion.key.ns.clear();
  }
  std::erase_if(deletions, [&](const Deletion& each) { return !seen.insert(each.key).second; });
  return deletions;
}

Objects deletable(const Objects& objects, const ReleaseEvidence& evidence) {
  Objects found = objects;
  std::erase_if(found, [&](const auto& entry) {
    const auto live = evidence.live.find(entry.first);
    return live == evidence.live.end() || live->second.kept;
  });
  return found;
}

bool takes_data_along(const ObjectKey& key, const ReleaseEvidence& evidence) {
  const auto live = evidence.live.find(key);
  return key.holds_data() || (live != evidence.live.end() && !live->second.dependents.empty());
}

} // namespace reconcile
