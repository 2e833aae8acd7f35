#include "reconcile/plan/fields.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

using io::Value;

// What Kubernetes knows an item of the list `field` by. Null in a list that is replaced whole.
const Value& identity_of(const Value& item, std::string_view field) {
  constexpr auto merge_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"ports", "containerPort"},
      {"ports", "port"},
      {"volumeMounts", "mountPath"},
      {"volumeDevices", "devicePath"},
      {"hostAliases", "ip"},
      {"topologySpreadConstraints", "topologyKey"},
      {"ownerReferences", "uid"},
  });
  if (field == "finalizers") return item; // NOLINT(bugprone-return-const-ref-from-parameter)
  for (const auto& [list, key] : merge_keys) {
    if (list == field && item.has(key)) return item[key];
  }
  return item["name"];
}

bool is_merged_list(const Value& list, std::string_view field) {
  return !list.items().empty() && std::ranges::none_of(list.items(), [&](const Value& item) {
    return identity_of(item, field).is_null();
  });
}

const Value& item_like(const Value& list, const Value& item, std::string_view field) {
  static const Value absent;
  const auto found = std::ranges::find_if(list.items(), [&](const Value& each) {
    return identity_of(each, field) == identity_of(item, field);
  });
  return found == list.items().end() ? absent : *found;
}

std::set<std::string> keys_in(const Value& a, const Value& b) {
  std::set<std::string> keys;
  for (const Value* map : {&a, &b}) {
    for (const auto& member : map->members()) keys.insert(member.key);
  }
  return keys;
}

Value with_stale_fields(Value compared, const Value& other, const Value& wanted, const Value& live,
                        std::string_view field);

Value with_stale_items(const Value& compared, const Value& other, const Value& wanted,
                       const Value& live, std::string_view field) {
  std::vector<Value> items = compared.items();
  for (const auto& item : other.items()) {
    const Value& before = item_like(compared, item, field);
    const Value after = with_stale_fields(before, item, item_like(wanted, item, field),
                                          item_like(live, item, field), {});
    if (after == before) continue;
    if (before.is_null()) items.push_back(after);
    std::ranges::replace(items, before, after);
  }
  return items == compared.items() ? compared : Value::list(std::move(items));
}

// For a built-in kind, Helm deletes the fields that `compared` has and `wanted` lacks. It sets all
// others by the live object, so their values in `compared` do not matter.
Value with_stale_fields(Value compared, const Value& other, const Value& wanted, const Value& live,
                        std::string_view field) {
  if (other.is_null() || live.is_null()) return compared;
  if (compared.is_null() && !wanted.is_null()) {
    Value widened = with_stale_fields(wanted, other, wanted, live, field);
    return widened == wanted ? compared : widened;
  }
  if (is_merged_list(other, field)) return with_stale_items(compared, other, wanted, live, field);
  if (other.members().empty()) {
    // The server adds empty maps by itself, and what is in one is not this revision's.
    const bool is_stale = compared.is_null() && (!other.is_map() || live == other);
    return is_stale ? other : compared;
  }
  for (const auto& [key, member] : other.members()) {
    Value after = with_stale_fields(compared[key], member, wanted[key], live[key], key);
    if (after != compared[key]) compared.edit(key) = std::move(after);
  }
  return compared;
}

// For any other kind, Helm sends just the difference between `compared` and `wanted`.
Value with_stale_values(Value compared, const Value& other, const Value& wanted,
                        const Value& live) {
  if (other == wanted || live == wanted) return compared;
  const auto is_map_or_null = [](const Value& value) { return value.is_map() || value.is_null(); };
  const std::set<std::string> keys = keys_in(other, wanted);
  if (keys.empty() || !is_map_or_null(other) || !is_map_or_null(wanted) ||
      !is_map_or_null(compared))
    return compared == wanted ? other : compared;
  for (const auto& key : keys) {
    Value after = with_stale_values(compared[key], other[key], wanted[key], live[key]);
    if (after == compared[key]) continue;
    compared.erase(key);
    if (!after.is_null()) compared.edit(key) = std::move(after);
  }
  return compared;
}

struct Forms {
  const Value& earlier;
  const Value& wanted;
  const Value& rehearsed;
  const Value& live;
};

std::optional<std::string> unchanged_in(const Forms& forms, const std::string& path,
                                        const std::string& field) {
  const auto& [earlier, wanted, rehearsed, live] = forms;
  // An autoscaler may put the replicas back at once, and a controller owns the status.
  if (earlier == wanted || path == ".spec.replicas" || path == ".status") return std::nullopt;
  if (live == earlier && rehearsed != live && !earlier.is_map()) return path.substr(1);
  for (const auto& key : keys_in(earlier, wanted)) {
    if (auto found = unchanged_in({earlier[key], wanted[key], rehearsed[key], live[key]},
                                  path + "." + key, key))
      return found;
  }
  for (const Value* list : {&earlier, &wanted}) {
    if (!is_merged_list(*list, field)) continue;
    for (const auto& item : list->items()) {
      const auto in = [&](const Value& other) -> const Value& {
        return item_like(other, item, field);
      };
      if (auto found = unchanged_in({in(earlier), in(wanted), in(rehearsed), in(live)},
                                    path + "[" + identity_of(item, field).text() + "]", {}))
        return found;
    }
  }
  return std::nullopt;
}

} // namespace

bool is_built_in(const ObjectKey& key) {
  constexpr auto groups = std::to_array<std::string_view>(
      {"admissionregistration", "certificates", "coordination", "discovery", "events",
       "flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource",
       "scheduling", "storage"});
  return !io::contains(key.group, ".") || std::ranges::any_of(groups, [&](std::string_view group) {
    return key.group == std::string(group) + ".k8s.io";
  });
}

Value with_leftovers(const ObjectKey& key, Value compared, const Value& other, const Value& wanted,
                     const Value& live) {
  return is_built_in(key) ? with_stale_fields(std::move(compared), other, wanted, live, {})
                          : with_stale_values(std::move(compared), other, wanted, live);
}

std::optional<std::string> unchanged_field(const Value& earlier, const Value& wanted,
                                           const Value& rehearsed, const Value& live) {
  return unchanged_in({earlier, wanted, rehearsed, live}, {}, {});
}

Value without_bookkeeping(Value object) {
  if (object.is_null()) return object;
  object.erase("status");
  Value& metadata = object.edit("metadata");
  for (const char* field :
       {"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"})
    metadata.erase(field);
  if (!metadata.has("annotations")) return object;
  // The first repeats the whole object, and so a Secret's data.
  for (const char* annotation :
       {"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision",
        "deprecated.daemonset.template.generation"})
    metadata.edit("annotations").erase(annotation);
  return object;
}

const Value& item_named(const Value& list, const std::string& name) {
  return item_like(list, Value::map({{"name", name}}), {});
}

} // namespace reconcile
