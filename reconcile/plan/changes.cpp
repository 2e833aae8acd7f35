#include "reconcile/plan/changes.hpp"

#include <algorithm>
#include <map>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/diff.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

using io::Value;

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

void add_once(io::Strings& names, std::string name) {
  if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
}

} // namespace

std::map<std::string, std::string> images_in(const Objects& objects) {
  std::map<std::string, std::string> images;
  for (const auto& [key, object] : objects) {
    if (!key.is_crd()) collect_images(object, key.text(), images);
  }
  return images;
}

Transition transition_of(const ReleaseFacts& facts, const Inspection& inspection,
                         const Steps& steps) {
  Transition transition;
  const auto add = [&](const ObjectKey& key, Value before, Value after) {
    if (before == after) return;
    if (!before.is_null()) transition.before[key] = std::move(before);
    if (!after.is_null()) transition.after[key] = std::move(after);
  };
  for (const auto& step : steps) {
    for (const auto& [key, object] :
         without(dropped_by(step, inspection), inspection.wanted.objects))
      add(key, without_bookkeeping(object), {});
  }
  const Step* step = last_helm_step(steps);
  if (step == nullptr) return transition;
  const Objects& stored_before =
      inspection.objects_of(compared_by_helm(facts.release.without_copies(), facts.move));
  for (const auto& [key, wanted] : inspection.wanted.objects) {
    const Value& live = inspection.live.object(key);
    if (step->rehearsal && step->rehearsal->stored.contains(key)) {
      add(key, without_bookkeeping(live), without_bookkeeping(step->rehearsal->stored.at(key)));
    } else if (!step->is_answered(key)) {
      // The server has not said what it would store, so the manifests have to do.
      add(key, live.is_null() ? live : object_in(stored_before, key), wanted);
    }
  }
  return transition;
}

Changes summarise_changes(const ReleaseFacts& facts, const Steps& steps, const Policy& policy) {
  if (!facts.inspection) return {};
  const Mask& mask = facts.inspection->mask;
  const auto [before, after] = transition_of(facts, *facts.inspection, steps);

  Changes changes{.images = image_changes(before, after, mask)};
  for (const auto& [key, object] : after)
    (before.contains(key) ? changes.changed : changes.added).push_back(mask(key.text()));
  for (const auto& step : steps) {
    for (const auto& hook : facts.hooks_of(step)) add_once(changes.hooks, mask(hook.key.text()));
    for (const auto& deletion : deletions_of(step, facts)) {
      const std::string name = mask(deletion.key.text());
      add_once(changes.removed, name);
      if (deletion.route == Deletion::Route::hook) changes.removed_by_hooks.push_back(name);
    }
  }
  if (policy.with_diff) changes.diff = diff_objects(facts.id(), before, after, mask);
  return changes;
}

} // namespace reconcile
