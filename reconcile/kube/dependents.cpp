#include "reconcile/kube/dependents.hpp"

#include <algorithm>

namespace reconcile {
namespace {

using io::Value;

constexpr int max_owner_depth = 5;

} // namespace

std::set<ObjectKey> Dependents::owned_by(const Value& live) {
  return owned_in(live["metadata"]["namespace"].text(), {live["metadata"]["uid"].text()});
}

std::set<ObjectKey> Dependents::owned_by_any(const std::set<std::string>& uids) {
  return uids.empty() ? std::set<ObjectKey>() : owned_in("", uids);
}

std::map<ObjectKey, SetClaim> Dependents::claims_of(const Value& stateful_set,
                                                    const std::string& ns) {
  std::map<ObjectKey, SetClaim> claims;
  const std::string pod_prefix = stateful_set["metadata"]["name"].text() + "-";
  for (const auto& claim : stateful_set["spec"]["volumeClaimTemplates"].items()) {
    const std::string prefix = claim["metadata"]["name"].text() + "-" + pod_prefix;
    for (const auto& [key, unused] : data_in(ns)) {
      if (!key.name.starts_with(prefix)) continue;
      if (const auto pod = io::parse_integer(key.name.substr(prefix.size()))) claims[key] = {*pod};
    }
  }
  if (claims.empty()) return claims;
  reader_.for_each({"v1", "pods", ns}, {.metadata_only = true}, [&](const Value& pod) {
    for (auto& [key, claim] : claims) {
      if (pod["metadata"]["name"].text() == pod_prefix + std::to_string(claim.pod))
        claim.has_pod = true;
    }
  });
  return claims;
}

std::set<ObjectKey> Dependents::owned_in(const std::string& ns, const std::set<std::string>& uids) {
  std::set<ObjectKey> owned;
  for (const auto& [key, object] : data_in(ns)) {
    if (is_under(object["metadata"], uids, max_owner_depth)) owned.insert(key);
  }
  return owned;
}

const Objects& Dependents::data_in(const std::string& ns) {
  if (data_.contains(ns)) return data_.at(ns);
  Objects found;
  const auto list = [&](const std::string& group, const std::string& kind) {
    const Resource resource{group.empty() ? "v1" : group + "/v1", io::lowercase(kind) + "s", ns};
    reader_.for_each(resource, {.metadata_only = ns.empty()}, [&](const Value& object) {
      const Value& metadata = object["metadata"];
      found[{kind, metadata["name"].text(), group, metadata["namespace"].text()}] = object;
    });
  };
  list("", "PersistentVolumeClaim");
  // Only a cluster-wide object can own one of these.
  if (ns.empty()) {
    list("", "PersistentVolume");
    list("", "Namespace");
    list("apiextensions.k8s.io", "CustomResourceDefinition");
  }
  return data_[ns] = std::move(found);
}

bool Dependents::is_under(const Value& metadata, const std::set<std::string>& uids, int depth) {
  return std::ranges::any_of(metadata["ownerReferences"].items(), [&](const Value& owner) {
    const std::string& owner_uid = owner["uid"].text();
    // A pod's own claim is an ephemeral volume, which is meant to go with it.
    if (owner["kind"].text() == "Pod" || depth == 0) return false;
    if (uids.contains(owner_uid)) return true;
    if (!owners_.contains(owner_uid)) {
      const ObjectKey key{.kind = owner["kind"].text(), .name = owner["name"].text()};
      std::optional<Value> live;
      // One owner that may not be read must not hide the claims of the others.
      if (auto denial =
              try_reading([&] { live = objects_.find(key, owner, metadata["namespace"].text()); }))
        unread_owner_ = std::move(denial);
      owners_[owner_uid] = live.value_or(Value())["metadata"];
    }
    return is_under(owners_.at(owner_uid), uids, depth - 1);
  });
}

} // namespace reconcile
