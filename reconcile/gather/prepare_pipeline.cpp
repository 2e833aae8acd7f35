#include "reconcile/gather/prepare.hpp"

#include <algorithm>

#include "chartcache/chart/digest.hpp"
#include "reconcile/doctor/checks/releases.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/condition.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/plan/repair.hpp"

namespace reconcile {
namespace {

bool has_attempts(const Release& release) {
  return release.newest() != nullptr && !is_removed(release);
}

Plan plan_in_turn(Operation operation, Release release, const std::string& target_set,
                  const Services& services) {
  const Controllers controllers = ControllerReader(services.cluster.api).read(release);
  if (auto* repair = std::get_if<Repair>(&operation))
    *repair = choose_repair(*repair, release, controllers.owner, services.policy);
  ReleaseFacts facts{assess(std::move(operation), or_empty_history(std::move(release)), controllers,
                            services.policy),
                     target_set};
  if (!controllers.is_complete && condition_of(facts.release).is_stuck())
    facts.findings.push_back(unknown_controller(Severity::warning));
  Plan plan = plan_with({std::move(facts)}, {}, {}, services);
  // Whether a release should be installed again after that is for a person to say.
  for (auto& finding : plan.findings) {
    if (finding.id == "helm-uninstalling") finding.fault = io::Fault::refused;
  }
  return plan;
}

bool may_be_in_helms_way(const Release& release, const ServedApis& apis) {
  return condition_of(release).blocks_upgrade ||
         (has_attempts(release) &&
          (apis.rewritten.contains(release.base()->number) || !release.open_copies.empty() ||
           !next_hooks_of(release.without_copies(), {}).empty()));
}

bool clears_the_way(const Step& step) {
  return step.edits_record() || step.action == Action::remove_hook;
}

// Helm itself could upgrade it. A controller that will not gets a warning.
Plan plan_of_nothing(const Release& release, const Services& services) {
  const Repair repair{.to = has_attempts(release) ? *release.last_good() : Revision()};
  Plan plan{{{{{release, repair, classify(repair, release)}}}}};
  if (condition_of(release).state != State::failed) return plan;
  const Owner owner = ControllerReader(services.cluster.api).read(release).owner;
  if (owner.minds_failed_release()) plan.findings = {failed_release_warning(release, owner)};
  return plan;
}

} // namespace

Prepared prepare_unlock(const ReleaseId& id, const Services& services) {
  Release release = services.cluster.history.read(id);
  release.also_deployed.clear(); // Helm upgrades from the newer one.
  Repair repair{.strategy = Strategy::unlock};
  if (has_attempts(release)) repair.apis = use_served_apis(release, services.cluster.objects);
  if (!may_be_in_helms_way(release, repair.apis)) return {plan_of_nothing(release, services)};

  Plan plan = plan_in_turn(repair, release, "repair", services);
  Steps& steps = plan.releases.front().steps;
  if (!condition_of(release).blocks_upgrade && std::ranges::none_of(steps, clears_the_way))
    return {plan_of_nothing(release, services)};
  // It would deploy, and that is for the caller to do.
  std::erase_if(steps, [](const Step& step) { return step.action == Action::ask_owner; });
  return {.plan = std::move(plan), .mark = Mark::of_new_run("repair", false)};
}

Prepared prepare_helm_upgrade(const ReleaseId& id, const HelmLine& line, const io::Value& values,
                              const Services& services) {
  Release release = services.cluster.history.read(id);
  HelmUpgrade upgrade{.line = line, .to = {.values = values}};
  if (has_attempts(release)) upgrade.apis = use_served_apis(release, services.cluster.objects);
  // A set of its own, so that `undo` never takes two releases' pipelines for one run.
  const std::string set = chartcache::Sha256::of("upgrade " + id.text()).hex().substr(0, 16);
  return {.plan = plan_in_turn(std::move(upgrade), std::move(release), set, services),
          .mark = Mark::of_new_run(set, true)};
}

} // namespace reconcile
