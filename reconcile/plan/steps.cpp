#include "reconcile/plan/steps.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <iterator>

#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/record_copies.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/plan/repair.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using Steps = std::vector<Step>;

Step save_settings(const ReleaseId& id) {
  return {Action::save_settings, fmt::format("Save {}", rancher::kept_settings_of(id))};
}

Step restore_settings(const ReleaseId& id) {
  return {Action::restore_settings,
          fmt::format("Put {} back where they are empty", rancher::kept_settings_of(id))};
}

Step roll_back_to(const Revision& revision, Objects deletes, std::string_view purpose = {}) {
  return {
      Action::rollback,
      fmt::format("Roll back to revision {} ({}){}", revision.number, revision.version, purpose),
      revision.number, std::move(deletes)};
}

void add_preparation(Steps& steps, const ReleaseFacts& facts, const ChartFacts& chart) {
  steps.push_back({Action::pull, fmt::format("Use the chart from {} (SHA-256 {}, verified)",
                                             chart.source, chart.sha256.substr(0, 12))});
  const Revision& base = *facts.release.last_good();
  if (facts.release.is_from_listing && base.status != Status::deployed) {
    steps.push_back({Action::get_values, "Keep the values of the last deployed revision"});
  } else {
    steps.push_back({Action::get_values, fmt::format("Keep the values of revision {}", base.number),
                     base.number});
  }
}

void add_clearing(Steps& steps, const Revision& newest) {
  if (!is_pending(newest.status)) return;
  steps.push_back({Action::mark_failed,
                   fmt::format("Mark the abandoned revision {} as failed", newest.number),
                   newest.number});
}

// Removal comes before the other repairs, after which the history no longer tells of these objects.
void add_tidying(Steps& steps, const Release& release, const Recovery& recovery,
                 const Policy& policy) {
  if (!recovery.leftovers.empty()) {
    steps.push_back({Action::remove,
                     fmt::format("Delete {} that an unfinished attempt left behind",
                                 io::counted(recovery.leftovers.size(), "object")),
                     0, recovery.leftovers});
  }
  if (policy.for_script) return;
  for (const auto& revision : release.also_deployed) {
    steps.push_back(
        {Action::mark_superseded,
         fmt::format("Mark revision {}, which also claims to be deployed, as superseded",
                     revision.number),
         revision.number});
  }
}

Steps steps_to_stay(const ReleaseFacts& facts, const Activity& activity, const Recovery& recovery,
                    const Policy& policy) {
  Steps steps;
  if (facts.assessment.state != State::current) return steps;
  const Revision& newest = *facts.release.newest();
  add_tidying(steps, facts.release, recovery, policy);
  const bool rolls_back = policy.for_script && !facts.release.also_deployed.empty();
  const bool saves = rolls_back && activity.has_settings_to_keep;
  if (saves) steps.push_back(save_settings(facts.id()));
  if (rolls_back) steps.push_back(roll_back_to(newest, {}, ", to supersede the others"));
  if (saves || activity.has_saved_settings) steps.push_back(restore_settings(facts.id()));
  // Our work is not done until it is ready, whatever Helm has recorded.
  const bool may_be_ours = facts.repair
                               ? is_rollback(newest) && !should_ask_owner(facts, *facts.repair)
                               : Mark::on(newest.number, newest.labels).has_value();
  if (policy.wait && may_be_ours && !activity.unready_workloads.empty()) {
    steps.push_back({Action::verify, "Wait for the workloads to be ready"});
  }
  return steps;
}

void add(Steps& steps, const Steps& more) { steps.insert(steps.end(), more.begin(), more.end()); }

// Until Helm has finished, a pending revision keeps other Helms out. So it is marked only then.
void add_repairing_rollback(Steps& steps, const ReleaseFacts& facts, const Inspection& inspection,
                            const RepairFacts& repair, Objects deletes) {
  const Release& release = facts.release;
  const Revision& to = *facts.rollback_to();
  const auto [copies, revision] = prepare_rollback(release, to, inspection, repair);
  add(steps, copies);
  Step& step = steps.emplace_back(roll_back_to(to, std::move(deletes)));
  step.revision = revision;
  if (!was_deployed(to))
    step.description =
        fmt::format("Deploy revision {} ({}) from its own record", to.number, to.version);
  if (facts.owner.uninstalls_failed_release()) return;
  for (const auto& each : release.revisions) {
    if (!is_working_copy(each)) add_clearing(steps, each);
  }
}

void add_move(Steps& steps, const ReleaseFacts& facts, const Recovery& recovery) {
  const Release& release = facts.release;
  const auto dropped_from = [&](const Revision& revision) {
    const auto& seen = facts.inspection;
    return seen ? deletable(without(seen->objects_of(revision), seen->wanted.objects), *seen)
                : Objects();
  };
  if (facts.repair && facts.inspection)
    return add_repairing_rollback(steps, facts, *facts.inspection, *facts.repair,
                                  dropped_from(*release.newest()));
  if (const Revision* to = facts.rollback_to()) {
    steps.push_back(roll_back_to(*to, dropped_from(*release.newest())));
    return;
  }
  if (recovery.roll_back) {
    steps.push_back(roll_back_to(*release.base(), recovery.rollback_deletes,
                                 ", to undo the unfinished attempt"));
  }
  Objects deletes = dropped_from(*release.base());
  deletes.insert(recovery.exposed.begin(), recovery.exposed.end());
  steps.push_back(
      {Action::upgrade, "Upgrade to " + facts.target()->version.text(), 0, std::move(deletes)});
}

Steps steps_to_goal(const ReleaseFacts& facts, const Policy& policy) {
  const Activity activity = facts.activity.value_or(Activity());
  const Recovery recovery =
      facts.inspection ? plan_recovery(facts, *facts.inspection, policy) : Recovery();
  if (facts.has_goal<Stay>()) return steps_to_stay(facts, activity, recovery, policy);
  Steps steps;
  if (facts.has_goal<Unlock>()) add_clearing(steps, *facts.release.newest());
  if (facts.has_goal<Unlock>() || (!facts.inspection && !facts.chart)) return steps;

  if (facts.chart) add_preparation(steps, facts, *facts.chart);
  // A listing does not show whether there are any, but the script can look.
  const bool guards_settings =
      activity.has_settings_to_keep || activity.has_saved_settings ||
      (facts.release.is_from_listing && !rancher::kept_settings_of(facts.id()).empty());
  if (guards_settings) steps.push_back(save_settings(facts.id()));
  if (!policy.for_script && !facts.repair) add_clearing(steps, *facts.release.newest());

  add_tidying(steps, facts.release, recovery, policy);
  add_move(steps, facts, recovery);
  if (guards_settings) steps.push_back(restore_settings(facts.id()));
  steps.push_back(
      {Action::verify, policy.wait ? "Check the version, the values and the workloads' readiness"
                                   : "Check the version and the values"});
  return steps;
}

} // namespace

Steps steps_for(const ReleaseFacts& facts, const Policy& policy) {
  Steps steps = steps_to_goal(facts, policy);
  if (!facts.repair) return steps;
  if (facts.has_goal<Unlock>() || facts.assessment.state == State::current) {
    // Before any wait: a workload may need the very upgrade that the rewrite allows.
    const Steps rewrite = rewrite_base(facts.release, *facts.repair);
    steps.insert(std::ranges::find(steps, Action::verify, &Step::action), rewrite.begin(),
                 rewrite.end());
  }
  if (should_ask_owner(facts, *facts.repair)) {
    steps.push_back({Action::ask_owner, facts.owner.kind == Owner::Kind::fleet
                                            ? "Have Fleet deploy it again, and see how that ends"
                                            : "Have Rancher go over its charts again"});
  }
  return steps;
}

} // namespace reconcile
