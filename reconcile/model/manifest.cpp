#include "reconcile/model/manifest.hpp"

#include <algorithm>
#include <array>

#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/model/data_kinds.hpp"

namespace reconcile {
namespace {

constexpr std::array<std::string_view, 3> workload_kinds{"Deployment", "StatefulSet", "DaemonSet"};
constexpr std::array<std::string_view, 3> other_pod_kinds{"Pod", "ReplicaSet",
                                                          "ReplicationController"};

io::Strings annotation_words(const io::Value& document, std::string_view annotation) {
  const std::string& list = document["metadata"]["annotations"][annotation].text();
  return io::words_of(io::replace_all(io::lowercase(list), ",", " "));
}

// The document itself, or the items of a list. An item with no type has the list's.
std::vector<io::Value> objects_in(io::Value document) {
  if (!document["items"].is_list()) return {std::move(document)};
  const std::string& kind = document["kind"].text();
  std::vector<io::Value> objects;
  for (io::Value item : document["items"].items()) {
    if (!item.has("kind") && !item.has("apiVersion") && kind.ends_with("List")) {
      item.edit("kind") = kind.substr(0, kind.size() - 4);
      item.edit("apiVersion") = document["apiVersion"];
    }
    std::ranges::move(objects_in(std::move(item)), std::back_inserter(objects));
  }
  return objects;
}

// Most of a CRD chart is text in which "Deployment" occurs, but never as the whole of a kind.
bool may_hold_workload(std::string_view document) {
  for (auto at = document.find("kind"); at != std::string_view::npos;
       at = document.find("kind", at + 1)) {
    const auto start = document.find_first_not_of("\"': ", at + 4);
    if (start == std::string_view::npos) break;
    const auto starts_here = [&](auto kind) { return document.substr(start).starts_with(kind); };
    if (std::ranges::any_of(workload_kinds, starts_here) ||
        std::ranges::any_of(other_pod_kinds, starts_here))
      return true;
  }
  return false;
}

// By the container's place, so that the old and the new image can be paired.
void collect_images(const io::Value& value, const std::string& place,
                    std::map<std::string, std::string>& images) {
  for (const auto& [key, member] : value.members()) {
    if (key != "containers" && key != "initContainers") {
      collect_images(member, place, images);
      continue;
    }
    for (const auto& container : member.items()) {
      images[place + "/" + container["name"].text()] = container["image"].text();
    }
  }
}

} // namespace

// Helm reads these annotations on a whole document, and never on the items of a list.
Hook hook_settings_of(const io::Value& document) {
  const io::Strings policies = annotation_words(document, "helm.sh/hook-delete-policy");
  const auto has = [&](const char* policy) { return std::ranges::count(policies, policy) > 0; };
  const bool is_crd = document["kind"].text() == "CustomResourceDefinition"; // Helm spares these.
  return {.events = annotation_words(document, "helm.sh/hook"),
          .deleted_before = !is_crd && (policies.empty() || has("before-hook-creation")),
          .deleted_after = !is_crd && has("hook-succeeded"),
          .deleted_on_failure = !is_crd && has("hook-failed")};
}

ObjectKey key_of(const io::Value& object) {
  const io::Strings api = io::split(object["apiVersion"].text(), '/');
  return {.kind = object["kind"].text(),
          .name = object["metadata"]["name"].text(),
          .group = api.size() > 1 ? api.front() : "",
          .ns = object["metadata"]["namespace"].text()};
}

std::string ObjectKey::text() const {
  return io::printable_line(kind + " " + (ns.empty() ? name : ns + "/" + name));
}

std::string ObjectKey::resource() const {
  return io::lowercase(kind) + (group.empty() ? "" : "." + group);
}

bool ObjectKey::is_workload() const {
  return group == "apps" && std::ranges::find(workload_kinds, kind) != workload_kinds.end();
}

bool ObjectKey::runs_pods() const {
  return is_workload() ||
         ((group.empty() || group == "apps") && std::ranges::count(other_pod_kinds, kind) > 0);
}

bool ObjectKey::is_custom() const {
  constexpr auto groups = std::to_array<std::string_view>(
      {"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination",
       "discovery", "events", "flowcontrol.apiserver", "networking", "node", "rbac.authorization",
       "resource", "scheduling", "storage"});
  return io::contains(group, ".") && std::ranges::none_of(groups, [&](std::string_view own) {
           return group == std::string(own) + ".k8s.io";
         });
}

bool ObjectKey::holds_data() const {
  if (is_crd()) return true;
  if (group.empty())
    return kind == "Namespace" || kind == "PersistentVolume" || kind == "PersistentVolumeClaim";
  return std::ranges::any_of(custom_data_kinds(), [&](const ObjectKey& each) {
    return each.kind == kind && each.group == group;
  });
}

bool Hook::runs_at(const std::string& action) const {
  return std::ranges::any_of(events, [&](const std::string& event) {
    return event == "pre-" + action || event == "post-" + action;
  });
}

Objects Manifest::hook_objects_at(const std::string& action) const {
  Objects running;
  for (const auto& hook : hooks) {
    if (hook.runs_at(action)) running.emplace(hook.key, hook.object);
  }
  return running;
}

Manifest parse_manifest(std::string_view text, const std::string& release_namespace,
                        const IsClusterWide& is_cluster_wide) {
  Manifest manifest;
  for (auto& document : io::parse_yaml_documents(text, io::YamlRules::helm)) {
    Hook hook = hook_settings_of(document);
    for (auto& object : objects_in(std::move(document))) {
      ObjectKey key = key_of(object);
      if (key.kind.empty() || key.name.empty()) continue;
      const bool is_elsewhere = !key.ns.empty() && key.ns != release_namespace;
      if (!is_elsewhere || (is_cluster_wide && is_cluster_wide(key, object))) key.ns.clear();
      if (hook.events.empty()) {
        manifest.objects[key] = std::move(object);
      } else {
        hook.key = std::move(key);
        hook.object = std::move(object);
        manifest.hooks.push_back(hook);
      }
    }
  }
  return manifest;
}

Objects parse_workloads(std::string_view text, const std::string& release_namespace) {
  Objects workloads;
  while (!text.empty()) {
    const std::string_view document = text.substr(0, text.find("\n---\n", 1));
    text.remove_prefix(document.size());
    if (!may_hold_workload(document)) continue;
    // A block scalar at the very end must keep its line break.
    workloads.merge(parse_manifest(std::string(document) + "\n", release_namespace).objects);
  }
  std::erase_if(workloads, [](const auto& entry) { return !entry.first.runs_pods(); });
  return workloads;
}

std::map<std::string, std::string> images_in(const Objects& objects) {
  std::map<std::string, std::string> images;
  for (const auto& [key, object] : objects) {
    if (!key.is_crd()) collect_images(object, key.text(), images);
  }
  return images;
}

Objects without(const Objects& these, const Objects& those) {
  Objects rest;
  for (const auto& entry : these) {
    if (!those.contains(entry.first)) rest.insert(entry);
  }
  return rest;
}

const io::Value& object_in(const Objects& objects, const ObjectKey& key) {
  static const io::Value absent;
  const auto found = objects.find(key);
  return found == objects.end() ? absent : found->second;
}

bool has_crd_of(const ObjectKey& key, const Objects& objects) {
  return std::ranges::any_of(objects, [&](const auto& entry) {
    const io::Value& spec = entry.second["spec"];
    return entry.first.is_crd() && spec["group"].text() == key.group &&
           spec["names"]["kind"].text() == key.kind;
  });
}

std::string release_of_object(const io::Value& live) {
  const io::Value& annotations = live["metadata"]["annotations"];
  const std::string& release = annotations["meta.helm.sh/release-name"].text();
  const std::string& manager = live["metadata"]["labels"]["app.kubernetes.io/managed-by"].text();
  if (manager != "Helm" || release.empty()) return {};
  return io::printable_line(annotations["meta.helm.sh/release-namespace"].text() + "/" + release);
}

bool is_kept(const io::Value& object) {
  return object["metadata"]["annotations"]["helm.sh/resource-policy"].text() == "keep";
}

io::Value without_managers(io::Value live) {
  if (live.has("metadata")) live.edit("metadata").erase("managedFields");
  return live;
}

} // namespace reconcile
