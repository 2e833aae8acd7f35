#include "reconcile/gather/inspect.hpp"

#include "reconcile/plan/data_guards.hpp"

namespace reconcile {

void render_secrets_again(ReleaseFacts& facts, const Steps& steps, const HelmInput& input,
                          const Services& services) {
  const Step* step = last_helm_step(steps);
  // Without a finished rehearsal, the manifest was rendered with no answer to `lookup`.
  if (step == nullptr || step->action != Action::upgrade || !step->is_rehearsed()) return;
  const auto effect = effect_of(facts, steps);
  if (!effect || !may_regenerate_secrets(*effect)) return;
  Steps again = steps;
  rehearse(again, facts, input, services);
  if (!last_helm_step(again)->is_rehearsed()) return;
  const auto revision = planned_revision(again, facts, input, services);
  if (revision && facts.inspection) {
    facts.inspection->rendered_again =
        secrets_in(manifest_of(*revision, facts.id(), services.cluster.objects));
  }
}

} // namespace reconcile
