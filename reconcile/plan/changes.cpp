#include "reconcile/plan/changes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "chartcache/io/diff.hpp"
#include "chartcache/io/unicode.hpp"
#include "chartcache/io/yaml_writer.hpp"

namespace reconcile {
namespace {

using io::Value;

// What the step compares with: the newest revision for a rollback, the base for an upgrade.
const Objects& objects_before(const ReleaseEvidence& evidence) {
  return evidence.objects_of(evidence.goal ? *evidence.release.newest() : *evidence.release.base());
}

// By the container's place, so that the old and the new image can be paired.
void collect_images(const Value& value, const std::string& place,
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

std::map<std::string, std::string> images_in(const Objects& objects) {
  std::map<std::string, std::string> images;
  for (const auto& [key, object] : objects) {
    if (!key.is_crd()) collect_images(object, key.text(), images);
  }
  return images;
}

std::vector<ImageChange> image_changes(const Objects& before, const Objects& after,
                                       const Mask& mask) {
  std::map<std::string, ImageChange> by_place;
  for (const auto& [place, image] : images_in(before)) by_place[place].from = image;
  for (const auto& [place, image] : images_in(after)) by_place[place].to = image;
  std::vector<ImageChange> changes;
  for (const auto& [place, change] : by_place) {
    const ImageChange shown{io::printable_line(mask(change.from)),
                            io::printable_line(mask(change.to))};
    if (change.from != change.to && std::ranges::count(changes, shown) == 0)
      changes.push_back(shown);
  }
  return changes;
}

// Masks before the YAML is written, whose quoting and indenting would disguise a value.
Value masked(const Value& value, const Mask& mask) {
  Value copy(value.kind(), {});
  for (const auto& item : value.items()) copy.append(masked(item, mask));
  for (const auto& [key, member] : value.members()) copy.append(mask(key), masked(member, mask));
  if (value.is_list() || value.is_map()) return copy;
  std::string text = mask(value.text());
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

Changes summarise_changes(const ReleaseEvidence& evidence, const std::vector<Step>& steps) {
  if (!evidence.wanted) return {};
  const Objects& before = objects_before(evidence);
  const Objects& after = evidence.wanted->objects;
  const Mask mask = evidence.mask();
  Changes changes{.images = image_changes(before, after, mask)};
  for (const auto& [key, object] : after) {
    if (!before.contains(key)) {
      changes.added.push_back(mask(key.text()));
    } else if (before.at(key) != object) {
      changes.changed.push_back(mask(key.text()));
    }
  }
  for (const auto& step : steps) {
    for (const auto& [key, object] : step.deletes) changes.removed.push_back(mask(key.text()));
  }
  return changes;
}

std::string diff_manifests(const ReleaseEvidence& evidence) {
  if (!evidence.wanted) return {};
  const Objects& before = objects_before(evidence);
  const Objects& after = evidence.wanted->objects;
  const Mask mask = evidence.mask();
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
      return io::to_yaml(
          masked(key.kind == "Secret" ? without_secret_data(object, earlier) : object, mask));
    };
    const std::string hunks =
        io::unified_diff(text_of(old_object, {}), text_of(new_object, old_object));
    diff +=
        fmt::format("--- {0}: {1}\n+++ {0}: {1}\n{2}", evidence.target.id.name, mask(key.text()),
                    hunks.empty() ? "@@ only masked text differs @@\n" : hunks);
  }
  return diff;
}

} // namespace reconcile
