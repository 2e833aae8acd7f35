#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/gather/charts.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/plan.hpp"
#include "reconcile/plan/survey.hpp"

// From targets to a plan. Nothing here changes the cluster.
namespace reconcile {

// A repair has no targets, so only JSON shows this.
constexpr const char* origin_of_a_repair = "Helm's history";

// A plan, and what it takes to carry it out.
struct Prepared {
  Plan plan;
  Charts charts;
  Mark mark;          // For the whole run. `is_last` is for its last upgrade.
  std::string origin; // Of the targets.
};

Survey survey_cluster(const TargetSet& targets, ClusterReader& reader, History& history,
                      const Policy& policy);
// What is to carry the plan out.
enum class Runner { this_program, script };

Prepared prepare_upgrade(const TargetSet& targets, const Services& services,
                         Runner runner = Runner::this_program);

// The same from saved `helm list` output, without a cluster.
Survey survey_listing(const TargetSet& targets, const std::vector<Release>& listing,
                      const Policy& policy);
Prepared prepare_from_listing(const TargetSet& targets, const std::vector<Release>& listing,
                              const ChartFetcher& fetch, const Policy& policy);

// Takes back what the last `apply` changed.
Prepared prepare_undo(const io::Strings& only, const Services& services);

// Takes back one upgrade in the middle of a run, which already holds the Lease.
Plan plan_rollback_after_failure(const ReleaseId& id, const Mark& mark, const Services& services);

// One release once more, in the middle of a run, when more can be known.
Findings plan_again(Prepared& prepared, std::size_t index, const Services& services);

// The mark for the release at this place in the plan, without its revisions.
Mark mark_for(const Prepared& prepared, std::size_t index);

// `operands` are [NAMESPACE/]RELEASE. With none, it takes every pending release whose writer is
// gone.
Prepared prepare_repair(const io::Strings& operands, std::optional<Strategy> strategy,
                        const Services& services);

// Clears only what would stop the next `helm upgrade --install`.
Prepared prepare_unlock(Release release, const Services& services);

// What the user's own Helm line does to a release. One that does not exist has an empty history.
// Nothing where the history lacks what the line names.
using ChangeOfRelease = std::function<std::optional<Change>(const Release&)>;
std::optional<Prepared> prepare_helm_line(Release release, const ChangeOfRelease& change_of,
                                          const Services& services);

} // namespace reconcile
