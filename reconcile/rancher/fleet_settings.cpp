#include "reconcile/rancher/fleet_settings.hpp"

#include <array>
#include <exception>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/yaml.hpp"

namespace reconcile::fleet_settings {
namespace {

using io::Value;

constexpr std::array settings{"apiServerURL", "apiServerCA"};
constexpr int saved_format = 1;
constexpr int max_writes = 6;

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

// Fleet reads it as YAML. The chart writes JSON, in old versions with a trailing comma, and
// Harvester rewrites that in block style.
Value config_in(const Value& object) {
  try {
    const auto documents =
        io::parse_yaml_documents(object["data"]["config"].text(), io::YamlRules::helm);
    if (documents.empty()) return {};
    if (!documents.front().is_map()) throw io::Error(io::Fault::input, "it is not a map");
    return documents.front();
  } catch (const io::Error& error) {
    throw io::Error(io::Fault::refused,
                    fmt::format("cannot keep Fleet's apiServerURL and apiServerCA, because "
                                "`config` in ConfigMap {}/{} cannot be read: {}",
                                object["metadata"]["namespace"].text(), config_map, error.what()),
                    "Correct its YAML, and run the command again.");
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

// A write that seems to have failed may have been made, so the ConfigMap is read again after each.
void update(Api& api, const std::string& ns, std::optional<Value> (*patch_for)(const Value&)) {
  std::exception_ptr failure;
  for (int writes = 0;; ++writes) {
    const auto object = read(api, ns);
    const auto patch = object ? patch_for(*object) : std::nullopt;
    if (!patch || saved_text(*patch) == saved_text(*object)) return;
    if (writes == max_writes) std::rethrow_exception(failure);
    try {
      return api.require(api.send("PATCH", path_in(ns), *patch));
    } catch (const io::Error& error) {
      if (error.fault() != io::Fault::connection) throw;
      failure = std::current_exception();
    }
  }
}

} // namespace

std::optional<Value> patch_to_save(const Value& object) {
  const Value config = config_in(object);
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
  const Value config = config_in(object);
  // With nowhere to put them back, the annotation is the only copy.
  if (config.is_null()) return std::nullopt;
  Value refilled = config;
  for (const char* key : settings) {
    if (config[key].text().empty() && !saved[key].text().empty()) refilled.edit(key) = saved[key];
  }
  Value patch = patch_annotation(object, {});
  if (refilled != config) patch.edit("data").edit("config") = io::to_indented_json(refilled);
  return patch;
}

std::optional<Value> read(ClusterReader& cluster, const std::string& ns) {
  return cluster.get({"v1", "configmaps", ns}, config_map);
}

void save(Api& api, const std::string& ns) { update(api, ns, patch_to_save); }

void restore(Api& api, const std::string& ns) { update(api, ns, patch_to_restore); }

} // namespace reconcile::fleet_settings
