#include "reconcile/cluster/fleet_settings.hpp"

#include <array>

#include "chartcache/io/json.hpp"

namespace reconcile::fleet_settings {
namespace {

using io::Value;

constexpr std::array settings{"apiServerURL", "apiServerCA"};
constexpr int saved_format = 1;
constexpr int max_conflicts = 5;

std::string path_in(const std::string& ns) {
  return Resource{"v1", "configmaps", ns}.path(config_map);
}

Value json_in(const Value& text) {
  try {
    return io::parse_json(text.text());
  } catch (const io::Error&) {
    return {};
  }
}

const Value& saved_text(const Value& object) {
  return object["metadata"]["annotations"][annotation];
}

Value patch_annotation(const Value& object, Value text) {
  Value patch;
  patch.edit("metadata").edit("resourceVersion") = object["metadata"]["resourceVersion"];
  patch.edit("metadata").edit("annotations").edit(annotation) = std::move(text);
  return patch;
}

void update(Api& api, const std::string& ns, std::optional<Value> (*patch_for)(const Value&)) {
  for (int conflicts = 0;; ++conflicts) {
    const auto object = read(api, ns);
    const auto patch = object ? patch_for(*object) : std::nullopt;
    if (!patch) return;
    const Reply reply = api.send("PATCH", path_in(ns), *patch);
    if (!reply.is_conflict() || conflicts == max_conflicts) return api.require(reply);
  }
}

} // namespace

std::optional<Value> patch_to_save(const Value& object) {
  const Value config = json_in(object["data"]["config"]);
  // What a killed run saved stays, for a setting that is empty by now.
  const Value earlier = json_in(saved_text(object));
  Value saved = Value::map({{"format", saved_format}});
  for (const char* key : settings) {
    const std::string& value =
        config[key].text().empty() ? earlier[key].text() : config[key].text();
    if (!value.empty()) saved.append(key, value);
  }
  if (saved.members().size() == 1) return std::nullopt;
  return patch_annotation(object, io::to_json(saved));
}

std::optional<Value> patch_to_restore(const Value& object) {
  if (saved_text(object).is_null()) return std::nullopt;
  const Value saved = json_in(saved_text(object));
  const Value config = json_in(object["data"]["config"]);
  // With nowhere to put them back, the annotation is the only copy.
  if (!config.is_map()) return std::nullopt;
  Value refilled = config;
  for (const char* key : settings) {
    if (config[key].text().empty() && !saved[key].text().empty()) refilled.edit(key) = saved[key];
  }
  Value patch = patch_annotation(object, {});
  if (refilled != config) patch.edit("data").edit("config") = io::to_indented_json(refilled);
  return patch;
}

std::optional<Value> read(Api& api, const std::string& ns) { return api.find(path_in(ns)); }

void save(Api& api, const std::string& ns) { update(api, ns, patch_to_save); }

void restore(Api& api, const std::string& ns) { update(api, ns, patch_to_restore); }

} // namespace reconcile::fleet_settings
