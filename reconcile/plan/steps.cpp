#include "reconcile/plan/steps.hpp"

#include <fmt/core.h>

#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using Steps = std::vector<Step>;

Step save_fleet_settings() {
  return {Action::save_fleet_settings, "Save Fleet's apiServerURL and apiServerCA"};
}

Step restore_fleet_settings() {
  return {Action::restore_fleet_settings, "Put Fleet's saved settings back where they are empty"};
}

Step roll_back_to(const Revision& revision, Objects deletes, std::string_view purpose = {}) {
  return {
      Action::rollback,
      fmt::format("Roll back to revision {} ({}){}", revision.number, revision.version, purpose),
      revision.number, std::move(deletes)};
}

void add_preparation(Steps& steps, const ReleaseEvidence& evidence, const ChartFacts& chart) {
  steps.push_back({Action::pull, fmt::format("Use the chart from {} (SHA-256 {}, verified)",
                                             chart.source, chart.sha256.substr(0, 12))});
  const Revision& base = *evidence.release.last_good();
  if (evidence.from_listing && base.status != Status::deployed) {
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

Steps steps_to_stay(const ReleaseEvidence& evidence, const Policy& policy) {
  Steps steps;
  if (evidence.assessment.state != State::current) return steps;
  const Revision& newest = *evidence.release.newest();
  add_tidying(steps, evidence.release, plan_recovery(evidence, policy), policy);
  const bool rolls_back = policy.for_script && !evidence.release.also_deployed.empty();
  const bool saves = rolls_back && evidence.has_fleet_settings;
  if (saves) steps.push_back(save_fleet_settings());
  if (rolls_back) steps.push_back(roll_back_to(newest, {}, ", to supersede the others"));
  if (saves || evidence.has_saved_fleet_settings) steps.push_back(restore_fleet_settings());
  // An upgrade of ours is not done until it is ready, whatever Helm has recorded.
  if (policy.wait && !evidence.unready_workloads.empty() &&
      Mark::on(newest.number, newest.labels)) {
    steps.push_back({Action::verify, "Wait for the workloads to be ready"});
  }
  return steps;
}

void add_move(Steps& steps, const ReleaseEvidence& evidence, const Recovery& recovery) {
  const Release& release = evidence.release;
  const Objects none;
  const Objects& wanted = evidence.wanted ? evidence.wanted->objects : none;
  const auto dropped_from = [&](const Revision& revision) {
    return evidence.wanted ? deletable(without(evidence.objects_of(revision), wanted), evidence)
                           : none;
  };
  if (evidence.goal) {
    steps.push_back(roll_back_to(*evidence.goal, dropped_from(*release.newest())));
    return;
  }
  if (recovery.roll_back) {
    steps.push_back(roll_back_to(*release.base(), recovery.rollback_deletes,
                                 ", to undo the unfinished attempt"));
  }
  Objects deletes = dropped_from(*release.base());
  deletes.insert(recovery.exposed.begin(), recovery.exposed.end());
  steps.push_back(
      {Action::upgrade, "Upgrade to " + evidence.target.version.text(), 0, std::move(deletes)});
}

} // namespace

Steps steps_for(const ReleaseEvidence& evidence, const Policy& policy) {
  if (evidence.course == Course::stay) return steps_to_stay(evidence, policy);
  if (!evidence.wanted && !evidence.chart) return {};

  Steps steps;
  if (evidence.chart) add_preparation(steps, evidence, *evidence.chart);
  // A listing does not show whether there are any, but the script can look.
  const bool guards_settings = evidence.has_fleet_settings || evidence.has_saved_fleet_settings ||
                               (evidence.from_listing && rancher::is_fleet(evidence.target.id));
  if (guards_settings) steps.push_back(save_fleet_settings());
  if (!policy.for_script) add_clearing(steps, *evidence.release.newest());
  const Recovery recovery = plan_recovery(evidence, policy);
  add_tidying(steps, evidence.release, recovery, policy);
  add_move(steps, evidence, recovery);
  if (guards_settings) steps.push_back(restore_fleet_settings());
  steps.push_back(
      {Action::verify, policy.wait ? "Check the version, the values and the workloads' readiness"
                                   : "Check the version and the values"});
  return steps;
}

} // namespace reconcile
