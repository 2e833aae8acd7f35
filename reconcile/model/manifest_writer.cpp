#include "reconcile/model/manifest_writer.hpp"

#include <algorithm>

#include "chartcache/base/error.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/base/yaml_writer.hpp"

namespace reconcile {

std::string write_manifest(const Objects& objects) {
  std::string text;
  for (const auto& [key, object] : objects) {
    // It came from a list, in which Helm ignores that annotation.
    const bool looks_like_hook = object["metadata"]["annotations"].has("helm.sh/hook");
    const io::Value document =
        looks_like_hook
            ? io::Value::map(
                  {{"apiVersion", "v1"}, {"kind", "List"}, {"items", io::Value::list({object})}})
            : object;
    const std::string written = io::to_yaml(document);
    // yaml-cpp replaces what it takes for no character.
    if (io::parse_yaml(written) != document)
      throw io::Error(io::Fault::refused, key.text() + " has text that cannot be copied unchanged",
                      "Report this as a bug, with the name of the chart.");
    text += "---\n" + written;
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

} // namespace reconcile
