#include "reconcile/plan/steps.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <functional>

#include "reconcile/model/manifest_writer.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

// The deployed manifest, with the fields of the newest attempt, which a rollback removes.
Objects undone_by_rollback(const Release& real, const Inspection& inspection) {
  return with_leftover_fields(inspection.objects_of(*real.base()), {real.newest()->number},
                              inspection);
}

bool needs_rollback(const ReleaseFacts& facts, const Release& real, const Inspection& inspection) {
  if (facts.rolls_back() || is_pending(facts.release.newest()->status) ||
      !real.also_deployed.empty())
    return true;
  return real.deployed() == real.last_good() &&
         apply_method_for(facts) != ApplyMethod::server_side &&
         undone_by_rollback(real, inspection) != inspection.objects_of(*real.base());
}

} // namespace

Steps by_helm_alone(const Steps& steps, const ReleaseFacts& facts, const Policy& policy) {
  // The script writer refuses what is left of them.
  if (!facts.inspection || !facts.release.open_copies.empty() ||
      std::ranges::none_of(
          steps, [](const Step& step) { return step.edits_record() || !step.shown.is_true(); }))
    return steps;
  const Inspection& inspection = *facts.inspection;
  const Release real = facts.release.without_copies();
  const Revision& base = *real.base();
  const Objects& base_objects = inspection.objects_of(base);
  Objects orphans = orphans_of(facts, inspection, policy).removable;
  // As Helm chooses by itself.
  const auto method_of = [&](const Revision& revision) {
    return facts.helm.major >= 4 && revision.server_side_apply ? ApplyMethod::server_side
                                                               : ApplyMethod::client_side;
  };

  Steps plain;
  const bool rolls_back = needs_rollback(facts, real, inspection);
  if (rolls_back) {
    Step& rollback = plain.emplace_back(rollback_step(base));
    rollback.description += ", since a script cannot edit Helm's records";
    rollback.objects = without(inspection.objects_of(*real.newest()), base_objects);
    rollback.method = method_of(base);
    // A rehearsal leaves the attempt in the cluster, so the upgrade's must undo it as well.
    rollback.copy = {
        facts.release.newest()->number + 1, RevisionStatus::deployed,
        with_objects(base.manifest, undone_by_rollback(real, inspection), facts.id().ns)};
    orphans = without(orphans, rollback.objects);
  }
  if (facts.upgrades()) {
    Step& upgrade = plain.emplace_back(*last_helm_step(steps));
    upgrade.shown = {};
    upgrade.objects = without(base_objects, inspection.wanted.objects);
    upgrade.method = method_of(rolls_back ? base : *facts.release.newest());
  }
  const Steps removal = removal_of(orphans);
  plain.insert(plain.begin(), removal.begin(), removal.end());
  return plain;
}

Findings warn_of_script_limits(const ReleaseFacts& facts, const Steps& steps) {
  const Step* step = last_helm_step(steps);
  if (!facts.change.is_by_helm_alone || !facts.inspection || step == nullptr ||
      apply_method_for(facts) == ApplyMethod::server_side)
    return {};
  const Inspection& inspection = *facts.inspection;
  const Release real = facts.release.without_copies();
  const Objects undone = has_step(steps, Action::rollback) ? undone_by_rollback(real, inspection)
                                                           : inspection.objects_of(*real.base());
  io::Strings objects;
  for (const auto& [key, object] : with_leftover_fields(undone, inspection.applied, inspection)) {
    if (object != object_in(undone, key)) objects.push_back(key.text());
  }
  if (objects.empty()) return {};
  return {{.id = "orphan-kept",
           .severity = Severity::warning,
           .message =
               "These objects keep fields from an unfinished attempt. A script cannot remove them.",
           .evidence = io::join(objects, ", "),
           .fix = {"This can:", next_command({"apply"})}}};
}

} // namespace reconcile
