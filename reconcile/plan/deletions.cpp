#include "reconcile/plan/deletions.hpp"

#include <algorithm>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/data_rule.hpp"
#include "reconcile/plan/hooks.hpp"

namespace reconcile {
namespace {

using io::Value;
using Deletions = std::vector<Deletion>;

void add_dependents(Deletions& deletions, const ObjectKey& key, const Value& object,
                    const LiveState& live) {
  for (const auto& dependent : data_deleted_with(
           object,
           live.objects.contains(key) ? live.objects.at(key).dependents : std::set<ObjectKey>(),
           live.claims.contains(key) ? live.claims.at(key) : SetClaims()))
    deletions.push_back({dependent, Deletion::Route::dependent, key});
}

// Where the server has not said what it would store, a field that the chart lacks may stay.
Value set_after(const Step& step, const ObjectKey& key, const Inspection& inspection,
                const Objects& wanted) {
  if (step.rehearsal && step.is_answered(key)) return object_in(step.rehearsal->stored, key);
  Value set = object_in(wanted, key);
  for (const char* field : {"replicas", "ordinals"}) {
    if (!set.is_null() && set["spec"][field].is_null())
      set.edit("spec").edit(field) = inspection.live.object(key)["spec"][field];
  }
  constexpr const char* policy = "persistentVolumeClaimRetentionPolicy";
  if (!set.is_null() && set["spec"][policy]["whenScaled"].is_null())
    set.edit("spec").edit(policy) = inspection.live.object(key)["spec"][policy];
  return set;
}

void add_scaled_down_claims(Deletions& deletions, const Step& step, const Inspection& inspection,
                            const Objects& wanted) {
  for (const auto& [key, claims] : inspection.live.claims) {
    const Value after = set_after(step, key, inspection, wanted);

    const Value earlier = step.rehearsal ? object_in(step.rehearsal->stored_earlier, key) : Value();
    for (const auto& claim :
         data_deleted_by_scaling({inspection.live.object(key), earlier}, after, claims))
      deletions.push_back({claim, Deletion::Route::scale_down, key});
  }
}

// helm.sh/resource-policy does not protect a hook's object.
void add_hook(Deletions& deletions, const Hook& hook, const Inspection& inspection) {
  if (!inspection.live.objects.contains(hook.key)) return;
  Deletions caused = deletions_with(hook.key, inspection);
  caused.front().route = Deletion::Route::hook;
  // A plan lists what a run that succeeds will delete, but data must also survive one that fails.
  const bool risks_data = hook.deleted_on_failure && (hook.key.holds_data() || caused.size() > 1);
  if (hook.deleted_before || hook.deleted_after || risks_data)
    deletions.insert(deletions.end(), caused.begin(), caused.end());
}

} // namespace

Deletions deletions_of(const Step& step, const ReleaseFacts& facts) {
  Deletions deletions;
  if (!facts.inspection) return deletions;
  const Inspection& inspection = *facts.inspection;
  const Objects removed_earlier = step.runs_helm() ? left_hooks_of(facts).in_the_way : Objects();
  for (const auto& hook : facts.hooks_of(step)) {
    if (!removed_earlier.contains(hook.key)) add_hook(deletions, hook, inspection);
  }
  if (step.action == Action::recreate) {
    for (const auto& [key, live] : step.objects)
      deletions.push_back({key, Deletion::Route::recreated});
  }
  if (step.action == Action::remove_hook) {
    for (const auto& [key, live] : step.objects) {
      deletions.push_back({key, Deletion::Route::left_by_hook});
      add_dependents(deletions, key, live, inspection.live);
    }
  }
  const Objects dropped = dropped_by(step, inspection);
  for (const auto& [key, object] : dropped) deletions.push_back({key});
  if (!step.line || step.line->value_of("--cascade") != "orphan") {
    for (const auto& [key, object] : dropped)
      add_dependents(deletions, key, object, inspection.live);
  }

  if (step.runs_helm())
    add_scaled_down_claims(deletions, step, inspection, facts.manifest_of(step).objects);

  // Nothing can save the objects of a CRD that is being deleted already.
  std::erase_if(deletions, [&](const Deletion& each) {
    return each.key.is_crd() && is_terminating(inspection.live.object(each.key));
  });

  std::set<ObjectKey> seen;
  for (auto& deletion : deletions) {
    if (deletion.key.ns == inspection.id.ns) deletion.key.ns.clear();
  }
  std::erase_if(deletions, [&](const Deletion& each) { return !seen.insert(each.key).second; });
  return deletions;
}

Deletions deletions_with(const ObjectKey& key, const Inspection& inspection) {
  Deletions deletions{{key}};
  add_dependents(deletions, key, inspection.live.object(key), inspection.live);
  return deletions;
}

Objects dropped_by(const Step& step, const Inspection& inspection) {
  Objects dropped;
  if (step.rehearsal && step.is_rehearsed()) {
    dropped = step.rehearsal->deleted;
  } else if (step.runs_helm() || step.action == Action::remove) {
    for (const auto& [key, object] : step.objects) dropped[key] = inspection.live.object(key);
  }
  // One that is not live yet is made by a script's rollback, and so is no loss.
  std::erase_if(dropped, [&](const auto& entry) {
    return !inspection.live.objects.contains(entry.first) || is_kept(entry.second);
  });
  return dropped;
}

bool is_deletion_allowed(const ObjectKey& key, const ReleaseId& id, const Policy& policy) {
  const auto in = [&](const ObjectKey& each) { return each.ns.empty() ? id.ns : each.ns; };
  return std::ranges::any_of(policy.deletable_data, [&](const ObjectKey& allowed) {
    return allowed.kind == key.kind && (allowed.group.empty() || allowed.group == key.group) &&
           (allowed.name == "*" || allowed.name == key.name) && in(allowed) == in(key);
  });
}

std::string flags_to_allow(const std::vector<ObjectKey>& keys) {
  io::Strings words;
  for (const auto& key : keys) {
    const std::string name = (key.ns.empty() ? "" : key.ns + "/") + key.resource() + "/" + key.name;
    words.insert(words.end(), {"--allow-deletion", io::printable_line(name)});
  }
  return io::shell_command(words);
}

} // namespace reconcile
