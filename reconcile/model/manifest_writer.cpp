#include "reconcile/model/manifest_writer.hpp"

#include <algorithm>

#include "chartcache/base/error.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/base/yaml_writer.hpp"

namespace reconcile {

namespace {

std::string write_document(const ObjectKey& key, const io::Value& document) {
  const std::string written = io::to_yaml(document);
  // yaml-cpp replaces bytes that it thinks are not a character.
  if (io::parse_yaml(written) != document)
    throw io::Error(io::Fault::refused, key.text() + " has text that cannot be copied unchanged",
                    "Report this as a bug, with the name of the chart.");
  return "---\n" + written;
}

} // namespace

std::string write_manifest(const Objects& objects) {
  std::string text;
  for (const auto& [key, object] : objects) {
    // It came from a list, in which Helm ignores that annotation.
    const bool looks_like_hook = object["metadata"]["annotations"].has("helm.sh/hook");
    text +=
        write_document(key, looks_like_hook ? io::Value::map({{"apiVersion", "v1"},
                                                              {"kind", "List"},
                                                              {"items", io::Value::list({object})}})
                                            : object);
  }
  return text;
}

std::string with_objects(std::string_view manifest, Objects objects,
                         const std::string& release_namespace) {
  std::string text;
  for (const std::string_view document : io::cut_yaml_documents(manifest)) {
    const Objects own = parse_manifest(document, release_namespace).objects;
    const auto fits = [&](const auto& each) {
      return object_in(objects, each.first) == each.second;
    };
    if (own.empty() || !std::ranges::all_of(own, fits)) continue;
    text += std::string(document) + (document.ends_with('\n') ? "" : "\n");
    for (const auto& [key, object] : own) objects.erase(key);
  }
  return text + write_manifest(objects);
}

std::string with_api_versions(std::string_view manifest, const ApiVersionFor& api_version_for) {
  std::string text;
  for (const std::string_view document : io::cut_yaml_documents(manifest)) {
    const Objects before = parse_manifest(document, "").objects;
    Objects after;
    for (auto [key, object] : before) {
      object.edit("apiVersion") = api_version_for(object["apiVersion"].text(), key.kind);
      if (!object["apiVersion"].text().empty()) after.emplace(key, std::move(object));
    }
    text += after == before ? std::string(document) : write_manifest(after);
  }
  return text;
}

std::string hook_with_api_versions(std::string_view hook, const ApiVersionFor& api_version_for) {
  const auto documents = io::parse_yaml_documents(hook, io::YamlRules::helm);
  io::Value document = documents.size() == 1 ? documents.front() : io::Value();
  const std::string stored = document["apiVersion"].text();
  if (document["items"].is_list() || stored.empty()) return std::string(hook);
  const std::string served = api_version_for(stored, document["kind"].text());
  if (served == stored) return std::string(hook);
  document.edit("apiVersion") = served;
  return served.empty() ? "" : write_document(key_of(document), document);
}

} // namespace reconcile
