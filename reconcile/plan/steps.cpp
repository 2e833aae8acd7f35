#include "reconcile/plan/steps.hpp"

#include <fmt/core.h>

#include "reconcile/plan/recovery.hpp"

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
  const Revision& base = *evidence.release.base();
  if (evidence.from_listing && base.status != Status::deployed) {
    steps.push_back({Action::get_values, "Keep the values of the last deployed revision"});
  } else {
    steps.push_back({Action::get_values, fmt::format("Keep the values of revision {}", base.number),
                     base.number});
  }
}

void add_record_repairs(Steps& steps, const Release& release) {
  if (const Revision& newest = *release.newest(); is_pending(newest.status)) {
    steps.push_back({Action::mark_failed,
                     fmt::format("Mark the abandoned revision {} as failed", newest.number),
                     newest.number});
  }
  for (const int number : release.also_deployed) {
    steps.push_back(
        {Action::mark_superseded,
         fmt::format("Mark revision {}, which also claims to be deployed, as superseded", number),
         number});
  }
}

Steps steps_to_stay(const ReleaseEvidence& evidence, const Policy& policy) {
  Steps steps;
  if (evidence.assessment.state != State::current) return steps;
  const bool rolls_back = policy.for_script && !evidence.release.also_deployed.empty();
  const bool saves = rolls_back && evidence.has_fleet_settings;
  if (saves) steps.push_back(save_fleet_settings());
  if (rolls_back) {
    steps.push_back(roll_back_to(*evidence.release.newest(), {}, ", to supersede the others"));
  } else {
    add_record_repairs(steps, evidence.release);
  }
  if (saves || evidence.has_saved_fleet_settings) steps.push_back(restore_fleet_settings());
  return steps;
}

void add_move(Steps& steps, const ReleaseEvidence& evidence, const Recovery& recovery) {
  const Release& release = evidence.release;
  const Objects none;
  const Objects& wanted = evidence.wanted ? evidence.wanted->objects : none;
  const auto dropped_from = [&](const Revision& revision) {
    return deletable(without(evidence.objects_of(revision), wanted), evidence);
  };
  if (evidence.goal) {
    steps.push_back(roll_back_to(*evidence.goal, dropped_from(*release.newest())));
    return;
  }
  if (recovery.roll_back) {
    steps.push_back(roll_back_to(*release.base(), recovery.rollback_deletes,
                                 ", to undo the unfinished attempt"));
  }
  steps.push_back({Action::upgrade, "Upgrade to " + evidence.target.version.text(), 0,
                   dropped_from(*release.base())});
}

} // namespace

Steps steps_for(const ReleaseEvidence& evidence, const Policy& policy) {
  if (evidence.course == Course::stay) return steps_to_stay(evidence, policy);
  if (!evidence.wanted && !(evidence.from_listing && evidence.chart)) return {};

  Steps steps;
  if (evidence.chart) add_preparation(steps, evidence, *evidence.chart);
  const bool guards_settings = evidence.has_fleet_settings || evidence.has_saved_fleet_settings;
  if (guards_settings) steps.push_back(save_fleet_settings());
  if (!policy.for_script) add_record_repairs(steps, evidence.release);
  const Recovery recovery = plan_recovery(evidence, policy);
  if (!recovery.leftovers.empty()) {
    // Before any rollback, after which the history would no longer tell of them.
    steps.push_back({Action::remove,
                     fmt::format("Delete {} that an unfinished attempt left behind",
                                 io::counted(recovery.leftovers.size(), "object")),
                     0, recovery.leftovers});
  }
  add_move(steps, evidence, recovery);
  if (guards_settings) steps.push_back(restore_fleet_settings());
  steps.push_back({Action::verify, "Check the version, the values and the workloads' readiness"});
  return steps;
}

} // namespace reconcile
