#include "reconcile/plan/writes.hpp"

#include <algorithm>

namespace reconcile {
namespace {

using io::Value;

// Whether `live` has all that `wanted` sets. The API server adds defaults, which do not count.
bool has_all(const Value& live, const Value& wanted) {
  const auto has_member = [&](const Value::Member& member) {
    return has_all(live[member.key], member.value);
  };
  const auto has_item = [&](const Value& item) {
    return std::ranges::any_of(live.items(), [&](const Value& one) { return has_all(one, item); });
  };
  if (wanted.is_map()) return std::ranges::all_of(wanted.members(), has_member);
  if (wanted.is_list()) return std::ranges::all_of(wanted.items(), has_item);
  return wanted.is_null() || live == wanted;
}

bool is_in_place(const ObjectKey& key, const Value& object, const Inspection& inspection) {
  // Any revision since the deployed one may have left its form in the cluster.
  const auto has_same = [&](const auto& entry) {
    const Objects& objects = entry.second.objects;
    return objects.contains(key) && objects.at(key) == object;
  };
  const auto live = inspection.live.find(key);
  return std::ranges::all_of(inspection.manifests, has_same) && live != inspection.live.end() &&
         (is_patched_blindly(key) || has_all(live->second.object, object));
}

} // namespace

const io::Value& item_named(const io::Value& list, const std::string& name) {
  const auto found = std::ranges::find(list.items(), name,
                                       [](const io::Value& item) { return item["name"].text(); });
  return found == list.items().end() ? list[name] : *found; // A list has no members: null.
}

bool is_patched_blindly(const ObjectKey& key) {
  return key.is_crd() || (io::contains(key.group, ".") && !key.group.ends_with(".k8s.io"));
}

Objects written_by(const Manifest& manifest, const Inspection& inspection, bool server_side) {
  Objects written = manifest.objects;
  if (server_side || inspection.writes_all) return written;
  std::erase_if(written, [&](const auto& entry) {
    return is_in_place(entry.first, entry.second, inspection);
  });
  return written;
}

} // namespace reconcile
