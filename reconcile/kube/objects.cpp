#include "reconcile/kube/objects.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "chartcache/base/unicode.hpp"

namespace reconcile {

std::optional<Resource> LiveObjects::resource_of(const ObjectKey& key, const io::Value& object,
                                                 const std::string& release_namespace) {
  const std::string& api_version = object["apiVersion"].text();
  const std::string& ns = key.ns.empty() ? release_namespace : key.ns;
  // These need no discovery, which spares a run with nothing to do a request.
  if (key.is_workload() && api_version == "apps/v1")
    return Resource{"apps/v1", io::lowercase(key.kind) + "s", ns};

  if (!discovery_.contains(api_version)) {
    discovery_[api_version] = reader_.resources_in(api_version);
  }
  for (const auto& served : discovery_[api_version]) {
    if (served["kind"].text() != key.kind || io::contains(served["name"].text(), "/")) continue;
    return Resource{api_version, served["name"].text(), served["namespaced"].is_true() ? ns : ""};
  }
  return std::nullopt;
}

bool LiveObjects::is_cluster_wide(const ObjectKey& key, const io::Value& object) {
  const auto resource = resource_of(key, object, key.ns);
  return resource && resource->ns.empty();
}

std::string LiveObjects::served_version(const std::string& api_version, const std::string& kind) {
  const auto is_served = [&](const std::string& version) {
    return resource_of({.kind = kind}, io::Value::map({{"apiVersion", version}}), "").has_value();
  };
  if (is_served(api_version)) return api_version;
  const std::string group =
      io::contains(api_version, "/") ? io::split(api_version, '/').front() : "";
  // Kubernetes has moved the kinds of this one group to others.
  for (const auto& each : group == "extensions"
                              ? io::Strings{group, "apps", "networking.k8s.io", "policy"}
                              : io::Strings{group}) {
    for (const auto& version : reader_.versions_of(each)) {
      if (is_served(version)) return version;
    }
  }
  return {};
}

bool LiveObjects::serves(const io::Value& crd) {
  const io::Value& spec = crd["spec"];
  return std::ranges::all_of(spec["versions"].items(), [&](const io::Value& version) {
    const std::string api_version = spec["group"].text() + "/" + version["name"].text();
    discovery_.erase(api_version);
    return !version["served"].is_true() ||
           resource_of({.kind = spec["names"]["kind"].text()},
                       io::Value::map({{"apiVersion", api_version}}), "");
  });
}

std::optional<io::Value> LiveObjects::find(const ObjectKey& key, const io::Value& object,
                                           const std::string& release_namespace) {
  const auto resource = resource_of(key, object, release_namespace);
  return resource ? reader_.get(*resource, key.name) : std::nullopt;
}

void LiveObjects::read_ahead(const Objects& objects, const std::string& release_namespace) {
  for (const auto& [key, object] : objects) {
    const std::string& api_version = object["apiVersion"].text();
    if (!key.is_workload() && !discovery_.contains(api_version))
      reader_.read_ahead(Resource{api_version}.path());
  }
  for (const auto& [key, object] : objects) {
    if (const auto resource = resource_of(key, object, release_namespace))
      reader_.read_ahead(resource->path(key.name));
  }
}

std::shared_ptr<void> LiveObjects::discover_ahead(std::string_view manifest) {
  // A guess will do, and costs less than parsing.
  static const RE2 line(R"(\napiVersion: *["']?((?:\w[\w.-]*/)?v\w+))");
  auto once = reader_.read_once();
  re2::StringPiece rest(manifest.data(), manifest.size());
  for (std::string api_version; RE2::FindAndConsume(&rest, line, &api_version);) {
    if (!discovery_.contains(api_version)) reader_.read_ahead(Resource{api_version}.path());
  }
  return once;
}

Objects LiveObjects::find_all(const Objects& objects, const std::string& release_namespace) {
  const auto once = reader_.read_once();
  read_ahead(objects, release_namespace);
  Objects found;
  for (const auto& [key, object] : objects) {
    if (auto live = find(key, object, release_namespace)) found.emplace(key, std::move(*live));
  }
  return found;
}

void LiveObjects::create(Api& writer, const ObjectKey& key, io::Value object,
                         const ReleaseId& release) {
  const auto resource = resource_of(key, object, release.ns);
  if (!resource) return;
  io::Value& metadata = object.edit("metadata");
  metadata.edit("labels").edit("app.kubernetes.io/managed-by") = "Helm";
  metadata.edit("annotations").edit("meta.helm.sh/release-name") = release.name;
  metadata.edit("annotations").edit("meta.helm.sh/release-namespace") = release.ns;
  writer.write("POST", resource->path() + "?fieldManager=helm", object, resource->path(key.name),
               [](const io::Value& now) { return !now.is_null(); });
}

void LiveObjects::remove(Api& writer, const ObjectKey& key, const io::Value& live,
                         const std::string& release_namespace, Dependents dependents) {
  const auto resource = resource_of(key, live, release_namespace);
  if (!resource) return;
  const io::Value options = io::Value::map(
      {{"propagationPolicy", dependents == Dependents::keep ? "Orphan" : "Background"},
       {"preconditions", io::Value::map({{"uid", live["metadata"]["uid"]}})}});
  const std::string path = resource->path(key.name);
  writer.write("DELETE", path, options, path, [&](const io::Value& now) {
    return now["metadata"]["uid"] != live["metadata"]["uid"] || is_terminating(now);
  });
}

bool LiveObjects::for_each_instance(const io::Value& crd,
                                    const std::function<void(const io::Value&)>& take) {
  const io::Value& spec = crd["spec"];
  for (const auto& version : spec["versions"].items()) {
    if (!version["served"].is_true()) continue;
    const Resource resource{spec["group"].text() + "/" + version["name"].text(),
                            spec["names"]["plural"].text()};
    try {
      if (reader_.for_each(resource, {.metadata_only = true}, take)) return true;
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      // Another version may be served without the conversion webhook that failed this one.
    }
  }
  return false;
}

std::optional<std::set<std::string>> LiveObjects::instances_of(const io::Value& crd) {
  std::set<std::string> uids;
  const auto add = [&](const io::Value& object) { uids.insert(object["metadata"]["uid"].text()); };
  return for_each_instance(crd, add) ? std::optional(uids) : std::nullopt;
}

Objects LiveObjects::holders_of(const io::Value& crd) {
  constexpr std::size_t most = 5;
  Objects holders;
  for_each_instance(crd, [&](const io::Value& object) {
    const io::Value& metadata = object["metadata"];
    if (holders.size() < most && !metadata["finalizers"].items().empty())
      holders[{.kind = crd["spec"]["names"]["kind"].text(),
               .name = metadata["name"].text(),
               .group = crd["spec"]["group"].text(),
               .ns = metadata["namespace"].text()}] = object;
  });
  return holders;
}

} // namespace reconcile
