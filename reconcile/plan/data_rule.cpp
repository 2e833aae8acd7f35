#include "reconcile/plan/data_rule.hpp"

#include <algorithm>

namespace reconcile {
namespace {

bool has_pod_number(const io::Value& set, std::int64_t pod) {
  const std::int64_t first = set["spec"]["ordinals"]["start"].integer();
  return !set.is_null() && pod >= first && pod < first + set["spec"]["replicas"].integer(1);
}

} // namespace

bool deletes_claims(const io::Value& stateful_set, std::string_view when) {
  return stateful_set["spec"]["persistentVolumeClaimRetentionPolicy"][when].text() == "Delete";
}

std::set<ObjectKey> data_deleted_with(const io::Value& object, std::set<ObjectKey> owned,
                                      const SetClaims& claims) {
  // By their names, since the controller may not yet have made the set their owner.
  if (deletes_claims(object, "whenDeleted")) {
    for (const auto& [claim, unused] : claims) owned.insert(claim);
  }
  return owned;
}

// The controller deletes the claims of the pods that it removes, also of those that it adopts.
std::set<ObjectKey> data_deleted_by_scaling(const std::vector<io::Value>& before,
                                            const io::Value& after, const SetClaims& claims) {
  std::set<ObjectKey> deleted;
  if (!deletes_claims(after, "whenScaled")) return deleted;
  for (const auto& [name, claim] : claims) {
    const auto has_its_pod = [pod = claim.pod](const io::Value& set) {
      return has_pod_number(set, pod);
    };
    if ((claim.has_pod || std::ranges::any_of(before, has_its_pod)) && !has_its_pod(after))
      deleted.insert(name);
  }
  return deleted;
}

} // namespace reconcile
