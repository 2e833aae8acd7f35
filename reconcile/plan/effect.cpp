#include "reconcile/plan/effect.hpp"

#include "reconcile/plan/deletions.hpp"

namespace reconcile {
namespace {

void add_live(Objects& objects, const Objects& named, const LiveState& live) {
  for (const auto& [key, unused] : named) {
    const io::Value& object = live.object(key);
    if (!key.is_crd() && !object.is_null()) objects.try_emplace(key, without_managers(object));
  }
}

std::set<ObjectKey> deleted_by(const Steps& steps, const ReleaseFacts& facts) {
  std::set<ObjectKey> deleted;
  for (const auto& step : steps) {
    for (const auto& deletion : deletions_of(step, facts)) {
      deleted.insert(deletion.key);
    }
  }
  return deleted;
}

Objects objects_after(const Effect& effect, const Objects& wanted, const Step& step) {
  Objects after = effect.before;
  for (const auto& key : effect.deleted) after.erase(key);
  for (const auto& [key, object] : wanted) {
    if (key.is_crd()) continue;
    if (step.rehearsal && step.rehearsal->stored.contains(key)) {
      after[key] = step.rehearsal->stored.at(key);
    } else if (!step.is_answered(key) || !after.contains(key)) {
      after[key] = object;
    }
  }
  return after;
}

} // namespace

std::optional<Effect> effect_of(const ReleaseFacts& facts, const Steps& steps) {
  const Step* step = last_helm_step(steps);
  if (step == nullptr || !facts.inspection) return std::nullopt;
  const Inspection& inspection = *facts.inspection;
  const Revision& good = *facts.release.last_good();
  Effect effect{.id = facts.id(),
                .has_attempts = !was_deployed(good) || facts.release.last_attempt() != &good,
                .goes_back =
                    step->action == Action::rollback && inspection.wanted_number < good.number,
                .deleted = deleted_by(steps, facts),
                .claims = inspection.live.all_claims,
                .secrets_read = facts.secrets_read,
                .rendered_again = inspection.rendered_again,
                .rendered = secrets_in(inspection.wanted),
                .old_values = good.values,
                .values = inspection.values,
                .chart_defaults = inspection.chart_defaults,
                .may_drop_values = step->action == Action::upgrade && step->line &&
                                   !step->line->is_on("--reset-values") && !facts.change.installs};

  add_live(effect.before, inspection.wanted.objects, inspection.live);
  for (const auto& [number, manifest] : inspection.manifests)
    add_live(effect.before, manifest.objects, inspection.live);
  effect.after = objects_after(effect, inspection.wanted.objects, *step);
  if (effect.has_attempts && was_deployed(good) && inspection.manifests.contains(good.number))
    effect.deployed = inspection.objects_of(good);

  for (const auto& hook : facts.hooks_of(*step)) {
    if (hook.key.is_secret()) effect.hooks_after[hook.key] = hook.object;
  }
  add_live(effect.hooks_before, effect.hooks_after, inspection.live);
  return effect;
}

Objects secrets_in(const Manifest& manifest) {
  Objects secrets;
  for (const auto& entry : manifest.objects) {
    if (entry.first.is_secret()) secrets.insert(entry);
  }
  for (const auto& hook : manifest.hooks) {
    if (hook.key.is_secret()) secrets.emplace(hook.key, hook.object);
  }
  return secrets;
}

} // namespace reconcile
