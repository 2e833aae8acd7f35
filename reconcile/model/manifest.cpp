#include "reconcile/model/manifest.hpp"

#include <algorithm>
#include <array>

#include "chartcache/io/text.hpp"
#include "chartcache/io/unicode.hpp"
#include "chartcache/io/yaml.hpp"

namespace reconcile {
namespace {

constexpr std::array<std::string_view, 3> workload_kinds{"Deployment", "StatefulSet", "DaemonSet"};

const std::string& hook_events(const io::Value& object) {
  return object["metadata"]["annotations"]["helm.sh/hook"].text();
}

// Charts often give these a namespace, which the API server ignores.
bool is_cluster_wide(const ObjectKey& key) {
  return key.is_crd() || key.kind == "Namespace" || key.group == "admissionregistration.k8s.io" ||
         (key.group == "rbac.authorization.k8s.io" && key.kind.starts_with("Cluster"));
}

void add(Manifest& manifest, io::Value object, const std::string& release_namespace) {
  if (object["kind"].text().ends_with("List") && object["items"].is_list()) {
    for (const auto& item : object["items"].items()) add(manifest, item, release_namespace);
    return;
  }
  const io::Strings api = io::split(object["apiVersion"].text(), '/');
  ObjectKey key{.kind = object["kind"].text(),
                .name = object["metadata"]["name"].text(),
                .group = api.size() > 1 ? api.front() : "",
                .ns = object["metadata"]["namespace"].text()};
  if (key.kind.empty() || key.name.empty()) return;
  if (key.ns == release_namespace || is_cluster_wide(key)) key.ns.clear();
  Objects& objects = hook_events(object).empty() ? manifest.objects : manifest.hooks;
  objects[key] = std::move(object);
}

// Most of a CRD chart is text in which "Deployment" occurs, but never as the whole of a kind.
bool may_hold_workload(std::string_view document) {
  for (auto at = document.find("kind"); at != std::string_view::npos;
       at = document.find("kind", at + 1)) {
    const auto start = document.find_first_not_of("\"': ", at + 4);
    if (start == std::string_view::npos) break;
    const auto starts_here = [&](auto kind) { return document.substr(start).starts_with(kind); };
    if (std::ranges::any_of(workload_kinds, starts_here)) return true;
  }
  return false;
}

} // namespace

std::string ObjectKey::text() const {
  return io::printable_line(kind + " " + (ns.empty() ? name : ns + "/" + name));
}

std::string ObjectKey::resource() const {
  return io::lowercase(kind) + (group.empty() ? "" : "." + group);
}

bool ObjectKey::is_workload() const {
  return group == "apps" && std::ranges::find(workload_kinds, kind) != workload_kinds.end();
}

Manifest parse_manifest(std::string_view text, const std::string& release_namespace) {
  Manifest manifest;
  for (auto& document : io::parse_yaml_documents(text, io::DuplicateKeys::last_wins)) {
    add(manifest, std::move(document), release_namespace);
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
  std::erase_if(workloads, [](const auto& entry) { return !entry.first.is_workload(); });
  return workloads;
}

Objects without(const Objects& these, const Objects& those) {
  Objects rest;
  for (const auto& entry : these) {
    if (!those.contains(entry.first)) rest.insert(entry);
  }
  return rest;
}

bool is_kept(const io::Value& object) {
  return object["metadata"]["annotations"]["helm.sh/resource-policy"].text() == "keep";
}

bool runs_at(const io::Value& hook, std::string_view phase) {
  return io::contains(hook_events(hook), phase);
}

} // namespace reconcile
