#include "reconcile/plan/facts.hpp"

#include <algorithm>
#include <iterator>

namespace reconcile {

const io::Value& LiveState::object(const ObjectKey& key) const {
  static const io::Value absent;
  const auto found = objects.find(key);
  return found == objects.end() ? absent : found->second.object;
}

Mask ReleaseFacts::mask() const {
  if (inspection) return inspection->mask;
  Mask of_values(release);
  if (goal_revision() != nullptr) of_values.add(goal_revision()->values);
  of_values.add_objects(secrets_read);
  return of_values;
}

const Manifest& ReleaseFacts::manifest_of(const Step& step) const {
  const Inspection& seen = inspection.value(); // NOLINT(bugprone-unchecked-optional-access)
  const bool is_on_the_way = step.action == Action::rollback && upgrades();
  return is_on_the_way ? seen.manifests.at(step.revision) : seen.wanted;
}

std::vector<Hook> ReleaseFacts::hooks_of(const Step& step) const {
  std::vector<Hook> hooks;
  if (!inspection || !step.runs_helm() || !step.runs_hooks) return hooks;
  std::ranges::copy_if(manifest_of(step).hooks, std::back_inserter(hooks),
                       [&](const Hook& hook) { return hook.runs_at(hook_event_of(step.action)); });
  return hooks;
}

} // namespace reconcile
