#include "reconcile/plan/changes.hpp"

#include <algorithm>
#include <map>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

using io::Value;

std::vector<ImageChange> image_changes(const Objects& before, const Objects& after) {
  std::map<std::string, ImageChange> by_place;
  for (const auto& [place, image] : images_in(before)) by_place[place].from = image;
  for (const auto& [place, image] : images_in(after)) by_place[place].to = image;
  std::vector<ImageChange> changes;
  for (const auto& [place, change] : by_place) {
    const ImageChange shown{io::printable_line(change.from), io::printable_line(change.to)};
    if (change.from != change.to && std::ranges::count(changes, shown) == 0)
      changes.push_back(shown);
  }
  return changes;
}

const char* reason_of(Deletion::Route route) {
  if (route == Deletion::Route::hook) return "a hook, which Helm runs again";

  if (route == Deletion::Route::left_by_hook) return "left by a hook";
  return route == Deletion::Route::recreated ? "Helm makes it again" : nullptr;
}

bool restarts_pods(const ObjectKey& key, const Value& before, const Value& after) {
  const Value& spec = after["spec"];
  if (!key.is_workload() || before.is_null() || before["spec"]["replicas"].integer(1) == 0 ||
      spec["replicas"].integer(1) == 0)
    return false;
  const bool is_held =
      spec["paused"].is_true() || spec["updateStrategy"]["type"].text() == "OnDelete" ||
      spec["updateStrategy"]["rollingUpdate"]["partition"].integer() >= spec["replicas"].integer(1);
  return !is_held && spec["template"] != before["spec"]["template"];
}

void add_once(io::Strings& names, std::string name) {
  if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
}

} // namespace

std::string ImageChange::text() const {
  return (from.empty() ? "(none)" : from) + " -> " + (to.empty() ? "(none)" : to);
}

std::string Changes::removal_text(const std::string& object) const {
  return why_removed.contains(object) ? object + " (" + why_removed.at(object) + ")" : object;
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
  if (step->rehearsal) {
    for (const auto& [key, object] : step->rehearsal->prepared)
      add(key, without_bookkeeping(object_in(step->rehearsal->overwritten, key)),
          without_bookkeeping(object));
  }
  const Objects& stored_before =
      inspection.objects_of(compared_by_helm(facts.release.without_copies(), facts.change.verb));
  for (const auto& [key, wanted] : inspection.wanted.objects) {
    const Value& live = inspection.live.object(key);
    if (step->rehearsal && step->rehearsal->stored.contains(key)) {
      add(key, without_bookkeeping(live), without_bookkeeping(step->rehearsal->stored.at(key)));
    } else if (!step->is_answered(key)) {
      // The server has not said what it would store, so use the manifests.
      add(key, live.is_null() ? live : object_in(stored_before, key), wanted);
    }
  }
  return transition;
}

Changes summarise_changes(const ReleaseFacts& facts, const Steps& steps, const Policy& policy) {
  if (!facts.inspection) return {};
  const Inspection& inspection = *facts.inspection;
  const Transition transition = transition_of(facts, inspection, steps);
  const auto& [before, after] = transition;

  Changes changes{.images = image_changes(before, after)};
  for (const auto& [key, object] : after) {
    (before.contains(key) ? changes.changed : changes.added).push_back(key.text());
    if (restarts_pods(key, object_in(before, key), object)) changes.restarted.push_back(key.text());
  }
  for (const auto& step : steps) {
    for (const auto& hook : facts.hooks_of(step)) add_once(changes.hooks, hook.key.text());
    for (const auto& deletion : deletions_of(step, facts)) {
      const std::string name = deletion.key.text();
      add_once(changes.removed, name);
      if (const char* reason = reason_of(deletion.route)) changes.why_removed[name] = reason;
    }
  }
  if (policy.with_diff && !(before.empty() && after.empty())) {
    const Release real = facts.release.without_copies();
    changes.diff = diff_objects(facts.id(), transition,
                                inspection.objects_of(compared_by_helm(real, facts.change.verb)),
                                inspection.wanted.objects, inspection.mask, policy.show_values);
  }
  return changes;
}

} // namespace reconcile
