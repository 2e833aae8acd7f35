#include "reconcile/kube/dependents.hpp"

#include <algorithm>

#include "reconcile/model/data_kinds.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr int max_owner_depth = 5;

Resource built_in_resource(const std::string& group, const std::string& kind,
                           const std::string& ns) {
  return {group.empty() ? "v1" : group + "/v1", io::lowercase(kind) + "s", ns};
}

} // namespace

std::set<ObjectKey> Dependents::owned_by(const Value& live) {
  const std::string& ns = live["metadata"]["namespace"].text();
  const std::set<std::string> uids{live["metadata"]["uid"].text()};
  std::set<ObjectKey> owned = owned_among(data_in(ns), uids);
  // An operator makes its own object the owner of what it makes.
  if (key_of(live).is_custom()) owned.merge(owned_among(custom_data_in(ns), uids));
  return owned;
}

std::set<ObjectKey> Dependents::owned_by_any(const std::set<std::string>& uids) {
  return uids.empty() ? std::set<ObjectKey>() : owned_among(data_in(""), uids);
}

void Dependents::read_ahead(const std::string& ns) {
  reader_.read_list_ahead(built_in_resource("", "PersistentVolumeClaim", ns), {});
}

std::string Dependents::path_of(const ObjectKey& key) const {
  return custom_paths_.contains(key)
             ? custom_paths_.at(key)
             : built_in_resource(key.group, key.kind, key.ns).path(key.name);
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

std::set<ObjectKey> Dependents::owned_among(const Objects& objects,
                                            const std::set<std::string>& uids) {
  std::set<ObjectKey> owned;
  for (const auto& [key, object] : objects) {
    if (is_under(object["metadata"], uids, max_owner_depth)) owned.insert(key);
  }
  return owned;
}

const Objects& Dependents::data_in(const std::string& ns) {
  if (data_.contains(ns)) return data_.at(ns);
  Objects found;
  const auto list = [&](const std::string& group, const std::string& kind) {
    reader_.for_each(built_in_resource(group, kind, ns), {.metadata_only = ns.empty()},
                     [&](const Value& object) {
                       const Value& metadata = object["metadata"];
                       found[{kind, metadata["name"].text(), group, metadata["namespace"].text()}] =
                           object;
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

const Objects& Dependents::custom_data_in(const std::string& ns) {
  if (custom_data_.contains(ns)) return custom_data_.at(ns);
  const auto once = reader_.read_once();
  const Selection names{.metadata_only = true};
  const auto kinds = served_data_kinds(ns);
  for (const auto& [kind, resource] : kinds) reader_.read_list_ahead(resource, names);

  Objects found;
  for (const auto& served : kinds) {
    ObjectKey key = served.first;
    Resource place = served.second;
    const auto take = [&](const Value& object) {
      const Value& metadata = object["metadata"];
      key.name = metadata["name"].text();
      key.ns = place.ns = metadata["namespace"].text();
      found[key] = object;
      custom_paths_[key] = place.path(key.name);
      owners_[metadata["uid"].text()] = metadata;
    };
    try_to_read(served.first, [&] { reader_.for_each(served.second, names, take); });
  }
  return custom_data_[ns] = std::move(found);
}

// Those of the listed custom kinds that an object in `ns` can own.
std::map<ObjectKey, Resource> Dependents::served_data_kinds(const std::string& ns) {
  const Reply groups = reader_.send("GET", "/apis", {});
  reader_.require(groups);
  std::vector<std::pair<ObjectKey, std::string>> candidates; // The preferred version first.
  for (const auto& group : groups.body["groups"].items()) {
    for (const auto& kind : custom_data_kinds()) {
      if (kind.group != group["name"].text()) continue;
      for (const auto& version : group["versions"].items())
        candidates.emplace_back(kind, version["groupVersion"].text());
    }
  }
  for (const auto& [kind, version] : candidates) reader_.read_ahead(Resource{version}.path());

  std::map<ObjectKey, Resource> served;
  for (const auto& each : candidates) {
    try_to_read(each.first, [&] {
      const auto resource =
          objects_.resource_of(each.first, Value::map({{"apiVersion", each.second}}), ns);
      if (resource && resource->ns == ns) served.emplace(each.first, *resource);
    });
  }
  return served;
}

// A kind that may not be read, or whose webhook is down, must not hide the data of the others.
void Dependents::try_to_read(const ObjectKey& kind, const std::function<void()>& read) {
  try {
    if (auto denial = try_reading(read)) unread_ = std::move(denial);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::connection || !kind.is_custom()) throw;
    failure_ = error;
    unread_ = try_reading([&] { throw NotCollected("the server cannot read a " + kind.kind); });
  }
}

bool Dependents::is_under(const Value& metadata, const std::set<std::string>& uids, int depth) {
  return std::ranges::any_of(metadata["ownerReferences"].items(), [&](const Value& owner) {
    const std::string& owner_uid = owner["uid"].text();
    // A pod's own claim is an ephemeral volume, which is meant to go with it.
    if (owner["kind"].text() == "Pod" || depth == 0) return false;
    if (uids.contains(owner_uid)) return true;
    if (!owners_.contains(owner_uid)) {
      ObjectKey key = key_of(owner);
      key.name = owner["name"].text();
      std::optional<Value> live;
      try_to_read(key, [&] { live = objects_.find(key, owner, metadata["namespace"].text()); });
      owners_[owner_uid] = live.value_or(Value())["metadata"];
    }
    return is_under(owners_.at(owner_uid), uids, depth - 1);
  });
}

} // namespace reconcile
