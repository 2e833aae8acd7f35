#pragma once

#include <string>
#include <vector>

#include "reconcile/gather/charts.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/plan.hpp"
#include "reconcile/plan/survey.hpp"

// From targets to a plan. Nothing here changes the cluster.
namespace reconcile {

// A plan, and what it takes to carry it out.
struct Prepared {
  Plan plan;
  Charts charts;
  Mark mark;          // For the whole run. `is_last` is for its last upgrade.
  std::string origin; // Of the targets.
};

Survey survey_cluster(const TargetSet& targets, ClusterReader& reader, History& history,
                      const Policy& policy);
Prepared prepare_upgrade(const TargetSet& targets, const Services& services);

// The same from saved `helm list` output, without a cluster.
Survey survey_listing(const TargetSet& targets, const std::vector<Release>& listing,
                      const Policy& policy);
Prepared prepare_from_listing(const TargetSet& targets, const std::vector<Release>& listing,
                              const ChartFetcher& fetch, const Policy& policy);

// Takes back what the last `apply` changed.
Prepared prepare_undo(const io::Strings& only, const Services& services);

// Takes back one upgrade in the middle of a run, which already holds the lock.
Plan plan_rollback_after_failure(const ReleaseId& id, const Mark& mark, const Services& services);

// One release once more, in the middle of a run, when more can be known. Only for an upgrade may
// `now` differ from the history that was planned on.
Plan plan_again(const ReleaseFacts& planned, Release now, const chartcache::VerifiedChart* chart,
                const Services& services);

// The mark for the release at this place in the plan, without its revisions.
Mark mark_for(const Prepared& prepared, std::size_t index);

} // namespace reconcile
