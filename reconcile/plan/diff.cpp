#include "reconcile/plan/changes.hpp"

#include <set>

#include <fmt/core.h>

#include "chartcache/base/diff.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/yaml_writer.hpp"

namespace reconcile {
namespace {

using io::Value;

// Masks before the YAML is written, whose quoting and indenting would disguise a value.
Value masked(const Value& value, const Mask& mask) {
  Value copy(value.kind(), {});
  for (const auto& item : value.items()) copy.append(masked(item, mask));
  for (const auto& [key, member] : value.members())
    copy.append(mask.hide_values(key), masked(member, mask));
  if (value.is_list() || value.is_map()) return copy;
  std::string text = mask.hide_values(value.text());
  return text == value.text() ? value : Value(std::move(text));
}

std::string hidden_text(bool has_changed) {
  return std::string(Mask::replacement) + (has_changed ? " (changed)" : "");
}

// `before` is null for the old side. On the new side, an entry says whether it differs.
Value without_secret_data(Value secret, const Value& before) {
  for (const char* field : {"data", "stringData"}) {
    if (secret[field].is_null()) continue;
    Value hidden = Value::map();
    for (const auto& [key, data] : secret[field].members()) {
      const bool changed = before[field].has(key) && before[field][key] != data;
      hidden.append(key, hidden_text(changed));
    }
    secret.edit(field) = std::move(hidden);
  }
  // Some programs keep a copy of the whole object in an annotation.
  const Value annotations = secret["metadata"]["annotations"];
  for (const auto& [key, text] : annotations.members()) {
    const bool changed = before["metadata"]["annotations"].has(key) &&
                         before["metadata"]["annotations"][key] != text;
    if (!io::contains(key, "helm.sh/"))
      secret.edit("metadata").edit("annotations").edit(key) = hidden_text(changed);
  }
  return secret;
}

} // namespace

std::string diff_objects(const ReleaseId& id, const Objects& before, const Objects& after,
                         const Mask& mask) {
  std::set<ObjectKey> keys;
  for (const Objects* objects : {&before, &after}) {
    for (const auto& [key, object] : *objects) keys.insert(key);
  }

  std::string diff;
  for (const auto& key : keys) {
    io::throw_if_stop_requested();
    const Value& old_object = object_in(before, key);
    const Value& new_object = object_in(after, key);
    if (old_object == new_object) continue;
    const auto text_of = [&](const Value& object, const Value& earlier) -> std::string {
      if (object.is_null()) return {};
      return io::to_readable_yaml(
          masked(key.kind == "Secret" ? without_secret_data(object, earlier) : object, mask));
    };
    const std::string hunks =
        io::unified_diff(text_of(old_object, {}), text_of(new_object, old_object));
    diff += fmt::format("--- {0}: {1}\n+++ {0}: {1}\n{2}", id.name, key.text(),
                        hunks.empty() ? "@@ only masked text differs @@\n" : hunks);
  }
  return diff;
}

} // namespace reconcile
