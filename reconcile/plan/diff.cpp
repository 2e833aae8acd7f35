#include "reconcile/plan/diff.hpp"

#include <set>

#include <fmt/core.h>

#include "chartcache/base/diff.hpp"
#include "chartcache/base/yaml_writer.hpp"
#include "reconcile/plan/changes.hpp"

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

// `before` is null for the old side. On the new side, an entry says whether it differs.
Value without_secret_data(Value secret, const Value& before) {
  for (const char* field : {"data", "stringData"}) {
    if (secret[field].is_null()) continue;
    Value hidden = Value::map();
    for (const auto& [key, data] : secret[field].members()) {
      const bool changed = before[field].has(key) && before[field][key] != data;
      hidden.append(key, std::string(Mask::replacement) + (changed ? " (changed)" : ""));
    }
    secret.edit(field) = std::move(hidden);
  }
  return secret;
}

const Value& object_in(const Objects& objects, const ObjectKey& key) {
  static const Value absent;
  const auto found = objects.find(key);
  return found == objects.end() ? absent : found->second;
}

} // namespace

std::string diff_manifests(const Release& release, const Inspection& inspection) {

  const Objects& before = objects_before(release, inspection);
  const Objects& after = inspection.wanted.objects;
  const Mask& mask = inspection.mask;
  std::set<ObjectKey> keys;
  for (const Objects* objects : {&before, &after}) {
    for (const auto& [key, object] : *objects) keys.insert(key);
  }

  std::string diff;
  for (const auto& key : keys) {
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
    diff += fmt::format("--- {0}: {1}\n+++ {0}: {1}\n{2}", inspection.id.name, mask(key.text()),
                        hunks.empty() ? "@@ only masked text differs @@\n" : hunks);
  }
  return diff;
}

} // namespace reconcile
