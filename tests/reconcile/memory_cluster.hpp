#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "chartcache/base/json.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/kube/selector.hpp"

namespace reconcile {

// As much of an API server as decisions need: objects by path, selectors, and conflicts. It
// validates nothing. The end-to-end tests have the real one.
class MemoryCluster final : public Api {
 public:
  // Shared with its siblings.
  struct Store {
    std::recursive_mutex mutex;
    std::map<std::string, io::Value> objects;
    std::map<std::string, Reply> refusals; // By "METHOD PATH", with any query.
    io::Time now = io::Time(std::chrono::hours(24));
    int writes = 0;
  };

  explicit MemoryCluster(std::shared_ptr<Store> store = std::make_shared<Store>())
      : store_(std::move(store)) {}

  Store& store() { return *store_; }

  void put(const Resource& resource, io::Value object) {
    if (!resource.ns.empty()) object.edit("metadata").edit("namespace") = resource.ns;
    save(resource.path(object["metadata"]["name"].text()), object);
  }

  bool for_each(const Resource& resource, const Selection& selection,
                const Visitor& visit) override {
    const std::scoped_lock guard(store_->mutex);
    for (const auto& [path, object] : std::map(store_->objects)) {
      const io::Value& metadata = object["metadata"];
      const Resource place{resource.api_version, resource.plural,
                           resource.ns.empty() ? metadata["namespace"].text() : resource.ns};
      if (path == place.path(metadata["name"].text()) &&
          is_selected(object, {.labels = selection.labels}))
        visit(object);
    }
    return true;
  }

  Reply send(const std::string& method, const std::string& address,
             const io::Value& body) override {
    const std::scoped_lock guard(store_->mutex);
    if (store_->refusals.contains(method + " " + address))
      return store_->refusals.at(method + " " + address);
    if (io::contains(address, "dryRun")) return {200, body};
    if (address.ends_with("accessreviews"))
      return {201, io::Value::map({{"status", io::Value::map({{"allowed", true}})}})};

    if (method == "POST" && !body["metadata"].has("name")) return {201, body}; // Such as an Event.
    const std::string path =
        method == "POST" ? address + "/" + body["metadata"]["name"].text() : address;
    const auto found = store_->objects.find(path);
    if (found == store_->objects.end())
      return method == "POST" ? Reply{201, save(path, body)} : Reply{404};
    if (method == "GET") return {200, found->second};
    const io::Value& expected = body["metadata"]["resourceVersion"];
    if (method == "POST" ||
        (!expected.is_null() && expected != found->second["metadata"]["resourceVersion"]))
      return {409};
    if (method == "DELETE") return {200, store_->objects.extract(found).mapped()};
    return {200, save(path, method == "PUT" ? body : merged(found->second, body))};
  }

  io::HttpResponse relay(const std::string& target, io::HttpRequest request) override {
    const Reply reply = send(request.method, target,
                             request.body.empty() ? io::Value() : io::parse_json(request.body));
    return {reply.status, {{"content-type", "application/json"}}, io::to_json(reply.body)};
  }

  void start(const std::string& target, io::HttpRequest request, io::HttpPool::Done done) override {
    done({relay(target, std::move(request))});
  }

  std::vector<io::Value> resources_in(const std::string& api_version) override {
    if (api_version != "v1") return {};
    std::vector<io::Value> all;
    for (const std::string kind : {"ConfigMap", "PersistentVolumeClaim"})
      all.push_back(io::Value::map(
          {{"kind", kind}, {"name", io::lowercase(kind) + "s"}, {"namespaced", true}}));
    return all;
  }

  std::string read_raw(const std::string& path) override {
    const Reply reply = send("GET", path, {});
    require(reply);
    return reply.body["text"].text();
  }

  std::string kubernetes_version() override { return "v1.34.0"; }
  io::Time now() const override { return store_->now; }
  const Connection& connection() const override { return connection_; }
  std::unique_ptr<Api> sibling(io::Duration /*stall_timeout*/) const override {
    return std::make_unique<MemoryCluster>(store_);
  }
  void ignore_stop_requests() override {}
  void wait_out_outages(io::Duration /*longest*/) override {}

 private:
  io::Value save(const std::string& path, io::Value object) {
    const std::scoped_lock guard(store_->mutex);
    io::Value& metadata = object.edit("metadata");
    if (path.starts_with("/api/v1/namespaces/"))
      metadata.edit("namespace") = io::split(path, '/')[4];
    metadata.edit("resourceVersion") = std::to_string(++store_->writes);
    if (!metadata.has("uid")) metadata.edit("uid") = metadata["resourceVersion"].text();
    if (!metadata.has("creationTimestamp"))
      metadata.edit("creationTimestamp") = io::format_time(store_->now);
    return store_->objects[path] = std::move(object);
  }

  static io::Value merged(io::Value object, const io::Value& patch) {
    if (!patch.is_map()) return patch;
    for (const auto& [key, value] : patch.members()) {
      object.edit(key) = merged(object[key], value);
      if (value.is_null()) object.erase(key);
    }
    return object;
  }

  std::shared_ptr<Store> store_;
  Connection connection_;
};

} // namespace reconcile
