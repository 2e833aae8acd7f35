#include "reconcile/gather/prepare.hpp"

#include <algorithm>

#include "reconcile/doctor/checks/releases.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/plan/repair.hpp"

namespace reconcile {
namespace {

bool has_attempts(const Release& release) {
  return release.newest() != nullptr && !is_removed(release);
}

// Whether a release should be installed again after an uninstall is for a person to say.
void do_not_wait_for_uninstall(Change& change) {
  change.guard = [own = change.guard](const ReleaseFacts& facts, const Policy& policy,
                                      Findings& findings) {
    if (own) own(facts, policy, findings);
    for (auto& finding : findings) {
      if (finding.id == "helm-uninstalling") finding.fault = io::Fault::refused;
    }
  };
}

Plan plan_in_turn(Change change, Release release, const Controllers& controllers,
                  const Services& services) {
  if (change.verb != Verb::uninstall) do_not_wait_for_uninstall(change);
  ReleaseFacts facts{assess(std::move(change), std::move(release), controllers, services.policy)};
  if (!controllers.is_complete && health_of(facts.release).is_stuck())
    facts.findings.push_back(unknown_controller(Severity::warning));
  return plan_with({std::move(facts)}, {}, {}, services);
}

bool may_be_in_helms_way(const Release& release, const ServedApis& apis) {
  return health_of(release).blocks_upgrade ||
         (has_attempts(release) &&
          (apis.rewritten.contains(release.base()->number) || !release.open_copies.empty() ||
           !next_hooks_of(release.without_copies(), {}).empty()));
}

bool clears_the_way(const Step& step) {
  return step.edits_record() || step.action == Action::remove_hook;
}

// Helm itself could upgrade it. A controller that will not gets a warning.
Plan plan_of_nothing(const Release& release, const Services& services) {
  const Revision goal = has_attempts(release) ? *release.last_good() : Revision();
  Plan plan{{{{{release, {.goal = goal}, classify(goal, release)}}}}};
  if (health_of(release).state != ReleaseState::failed) return plan;
  const Owner owner = ControllerReader(services.cluster.api).read(release).owner;
  if (owner.minds_failed_release()) plan.findings = {failed_release_warning(release, owner)};
  return plan;
}

} // namespace

Prepared prepare_unlock(Release release, const Services& services) {
  release.also_deployed.clear(); // Helm upgrades from the newer one.
  Repair repair{.strategy = Strategy::unlock};
  if (has_attempts(release)) repair.apis = use_served_apis(release, services.cluster.objects);
  if (!may_be_in_helms_way(release, repair.apis)) return {plan_of_nothing(release, services)};

  const Controllers controllers = ControllerReader(services.cluster.api).read(release);
  Change change = repairing(repair, release, controllers.owner, services.policy);
  change.asks_owner = false; // It would deploy, and that is for the caller to do.
  Plan plan = plan_in_turn(change, release, controllers, services);
  if (!health_of(release).blocks_upgrade &&
      std::ranges::none_of(plan.releases.front().steps, clears_the_way))
    return {plan_of_nothing(release, services)};
  return {.plan = std::move(plan), .mark = Mark::of_new_run(change.target_set, false)};
}

std::optional<Prepared> prepare_helm_line(Release release, const ChangeOfRelease& change_of,
                                          const Services& services) {
  Cluster& cluster = services.cluster;
  auto once = cluster.api.read_once();
  ControllerReader reader(cluster.api);
  reader.read_ahead(release);
  if (!cluster.rights.are_unlimited()) reader.read_discovery_ahead();
  ServedApis apis =
      has_attempts(release) ? use_served_apis(release, cluster.objects) : ServedApis();
  release = or_empty_history(std::move(release));
  auto change = change_of(release);
  if (!change) return std::nullopt;
  change->apis = std::move(apis);
  const Controllers controllers = reader.read(release);
  once.reset();

  const Mark mark = Mark::of_new_run(change->target_set, true);
  return Prepared{.plan =
                      plan_in_turn(std::move(*change), std::move(release), controllers, services),
                  .mark = mark};
}

} // namespace reconcile
