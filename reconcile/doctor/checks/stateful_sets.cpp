#include "reconcile/doctor/checks/pods.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"

namespace reconcile {
namespace {

using io::Value;

bool is_owned_by(const Value& object, const Value& owner) {
  return std::ranges::any_of(
      object["metadata"]["ownerReferences"].items(),
      [&](const Value& reference) { return reference["uid"] == owner["metadata"]["uid"]; });
}

const std::string& revision_of_pod(const Value& pod) {
  return pod["metadata"]["labels"]["controller-revision-hash"].text();
}

// Its place among the set's pods, from 0.
std::int64_t place_of_pod(const Value& pod, const Value& set) {
  const std::string& name = pod["metadata"]["name"].text();
  return io::parse_integer(name.substr(name.rfind('-') + 1)).value_or(0) -
         set["spec"]["ordinals"]["start"].integer();
}

bool is_outdated(const Value& pod, const Value& set, const ClusterSnapshot& snapshot) {
  const std::string& wanted = set["status"]["updateRevision"].text();
  const auto is_new_and_unready = [&](const Value& other) {
    return is_owned_by(other, set) && revision_of_pod(other) == wanted;
  };
  return !wanted.empty() && !revision_of_pod(pod).empty() && revision_of_pod(pod) != wanted &&
         set["status"]["observedGeneration"].integer() >= set["metadata"]["generation"].integer() &&
         // Below the partition, a pod comes back as it was.
         place_of_pod(pod, set) >=
             set["spec"]["updateStrategy"]["rollingUpdate"]["partition"].integer() &&
         // Else the new template may be the bad one.
         std::ranges::none_of(snapshot.pods, is_new_and_unready);
}

bool may_lose_claim(const Value& pod, const Value& set, const ClusterSnapshot& snapshot) {
  const bool is_scaled_away =
      place_of_pod(pod, set) >= set["spec"]["replicas"].integer(1) &&
      set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"].text() == "Delete";
  return std::ranges::any_of(pod["spec"]["volumes"].items(), [&](const Value& volume) {
    if (!volume.has("persistentVolumeClaim")) return volume.has("ephemeral");
    if (is_scaled_away || !snapshot.claims) return true;
    const auto claim = snapshot.claims->find(pod["metadata"]["namespace"].text() + "/" +
                                             volume["persistentVolumeClaim"]["claimName"].text());
    // A deleted claim stays only as long as a pod uses it.
    return claim != snapshot.claims->end() &&
           (is_owned_by(claim->second, pod) || claim->second["metadata"].has("deletionTimestamp"));
  });
}

Fix way_past_outdated_pod(const Value& pod, const Value& set, const ClusterSnapshot& snapshot) {
  if (may_lose_claim(pod, set, snapshot)) {
    return {"The pod must be deleted, but one of its claims may be deleted with it. Check its "
            "volumes, and save their data first:",
            kubectl_on(pod, {"describe", "pod"})};
  }
  const bool has_own_files = std::ranges::any_of(
      pod["spec"]["volumes"].items(), [](const Value& volume) { return volume.has("emptyDir"); });
  return {fmt::format("Delete the pod, and the StatefulSet goes on. No claim is deleted{}:",
                      has_own_files ? ", but the files in its emptyDir volumes are" : ""),
          kubectl_on(pod, {"delete", "pod"})};
}

} // namespace

std::optional<Finding> diagnose_outdated_pod(const Value& pod, const ClusterSnapshot& snapshot) {
  if (pod["metadata"].has("deletionTimestamp")) return std::nullopt;
  for (const auto& [path, set] : snapshot.stateful_sets) {
    if (!is_owned_by(pod, set) || !is_outdated(pod, set, snapshot)) continue;
    return Finding{
        .id = "pod-blocks-rollout",
        .message = fmt::format("Pod {} was made from an earlier template of StatefulSet {}, and is "
                               "not ready. Kubernetes waits for it, and does not replace it.",
                               pod["metadata"]["name"].text(), path),
        .evidence = fmt::format("the pod has revision {}, and the StatefulSet wants {}",
                                revision_of_pod(pod), set["status"]["updateRevision"].text()),
        .fix = way_past_outdated_pod(pod, set, snapshot)};
  }
  return std::nullopt;
}

} // namespace reconcile
