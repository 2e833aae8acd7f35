#include "reconcile/plan/record_copies.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/model/manifest_writer.hpp"
#include "reconcile/plan/writes.hpp"

namespace reconcile {
namespace {

using io::Value;

// Whether `live` lacks one of the changes from `before` to `after`.
bool lacks_change(const Value& live, const Value& before, const Value& after) {
  if (before == after) return false;
  const auto lacks_member = [&](const Value::Member& member) {
    return lacks_change(live[member.key], before[member.key], after[member.key]);
  };
  if (before.is_map() && after.is_map())
    return std::ranges::any_of(before.members(), lacks_member) ||
           std::ranges::any_of(after.members(), lacks_member);

  const auto has_name = [](const Value& item) { return item.has("name"); };
  const auto lacks_item = [&](const Value& item) {
    const std::string& name = item["name"].text();
    return lacks_change(item_named(live, name), item_named(before, name), item_named(after, name));
  };
  const bool by_name = before.is_list() && after.is_list() &&
                       std::ranges::all_of(before.items(), has_name) &&
                       std::ranges::all_of(after.items(), has_name);
  return by_name ? std::ranges::any_of(before.items(), lacks_item) ||
                       std::ranges::any_of(after.items(), lacks_item)
                 : live != after;
}

// What Helm must take the cluster to hold, so that it makes every change and meets no surprise.
Objects objects_to_compare(const Release& release, const Revision& to,
                           const Inspection& inspection) {
  Objects objects = inspection.objects_of(*release.newest());
  if (inspection.helm_applies_server_side && to.server_side_apply) return objects;
  const Revision& attempt = *release.last_attempt();
  // Compared with itself, a revision would not get the changes that its Helm never made.
  const Objects& earlier =
      inspection.objects_of(to.number == attempt.number ? *release.last_good() : attempt);
  for (const auto& [key, wanted] : inspection.wanted.objects) {
    if (!inspection.live.contains(key)) continue;
    const bool is_unseen =
        earlier.contains(key) && objects.contains(key) && objects.at(key) == wanted;
    if (is_unseen && lacks_change(inspection.live.at(key).object, earlier.at(key), wanted))
      objects[key] = earlier.at(key);
    // Helm 3 fails at an object that exists and is not in the newest manifest.
    if (!inspection.helm_applies_server_side) objects.emplace(key, wanted);
  }
  return objects;
}

// It is pending, so that other Helms stay out. helm-controller would uninstall a pending rollback.
Step working_copy(int original, int number, std::string manifest, std::string_view purpose) {
  return {Action::copy_record,
          fmt::format("Store a copy of revision {} {}", original, purpose),
          original,
          {},
          {number, Status::pending_upgrade, std::move(manifest),
           std::string(working_copy_description)}};
}

Step stored_again(const Revision& revision, int number) {
  const bool is_deployed = revision.status == Status::deployed;
  return {
      Action::copy_record,
      fmt::format("Store revision {} again, with APIs that the cluster serves", revision.number),
      revision.number,
      {},
      {number, is_deployed ? Status::deployed : Status::failed, revision.manifest,
       fmt::format("Revision {} with served APIs, {}", revision.number,
                   is_deployed ? "rewritten by helm-reconcile" : failed_by_us)}};
}

} // namespace

RollbackPreparation prepare_rollback(const Release& release, const Revision& to,
                                     const Inspection& inspection, const RepairFacts& repair) {
  const Revision& newest = *release.newest();
  RollbackPreparation preparation{.revision = to.number};
  const bool copies_goal = repair.rewritten.contains(to.number);
  int next = newest.number + 1;
  if (copies_goal) {
    preparation.revision = next++;
    preparation.copies.push_back(working_copy(to.number, preparation.revision, to.manifest,
                                              "with APIs that the cluster serves"));
  }
  const Objects compared = objects_to_compare(release, to, inspection);
  const bool newest_will_do = copies_goal ? compared == inspection.wanted.objects
                                          : compared == inspection.objects_of(newest) &&
                                                !repair.rewritten.contains(newest.number);
  if (!newest_will_do)
    preparation.copies.push_back(working_copy(newest.number, next, write_manifest(compared),
                                              "that shows Helm what is in the cluster"));
  return preparation;
}

std::vector<Step> rewrite_base(const Release& release, const RepairFacts& repair) {
  const Revision& base = *release.base();
  if (!repair.rewritten.contains(base.number)) return {};
  const int new_base = release.newest()->number + 1;
  if (base.status != Status::deployed) return {stored_again(base, new_base)};
  // The next upgrade must still see what the attempts since then have left in the cluster.
  std::vector<Step> steps;
  int next = new_base + 1;
  for (const auto& attempt : release.revisions) {
    if (attempt.number > base.number && !is_working_copy(attempt) && attempt.damage.empty())
      steps.push_back(stored_again(attempt, next++));
  }
  // It hides the attempts below it, so it is written only when their copies stand above it.
  steps.push_back(stored_again(base, new_base));
  // In this order, a kill in between leaves two deployed revisions, and never none.
  steps.push_back({Action::mark_superseded,
                   fmt::format("Mark revision {} as superseded", base.number), base.number});
  return steps;
}

} // namespace reconcile
