#include "reconcile/gather/gather.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <functional>

#include "chartcache/base/parallel.hpp"
#include "reconcile/doctor/rancher.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/gather/permissions.hpp"
#include "reconcile/gather/rehearse.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/kube/lease.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/kube/settling.hpp"
#include "reconcile/model/manifest_writer.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/value_checks.hpp"
#include "reconcile/plan/write_guards.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

constexpr std::size_t rehearsals_at_once = 3;

bool needs_helm(const ReleaseFacts& facts) {
  return facts.runs_helm() ||
         (facts.change.is_by_helm_alone && !facts.release.also_deployed.empty());
}

io::Strings find_unready_workloads(const ReleaseFacts& facts, const Services& services) {
  const std::string& ns = facts.id().ns;
  const Revision& newest = *facts.release.last_attempt();
  const Objects workloads = parse_workloads(newest.manifest, ns);
  auto unready = find_unready(services.cluster.objects, workloads, ns);
  // A container that keeps crashing is ready for a moment after each start.
  if (unready.empty() && facts.stays() && Mark::on(newest.number, newest.labels))
    unready = Settling(services.policy.settle)
                  .look(services.cluster.api, services.cluster.objects, workloads, ns);
  io::Strings texts;
  for (const auto& each : unready) texts.push_back(each.text());
  return texts;
}

void look_at_kept_settings(ReleaseFacts& facts, Activity& activity, ClusterReader& reader) {
  const auto object = fleet_settings::read(reader, facts.id().ns);
  if (!object) return;
  const bool may_change = needs_helm(facts);
  try {
    activity.has_settings_to_keep = may_change && fleet_settings::patch_to_save(*object);
    activity.has_saved_settings = fleet_settings::patch_to_restore(*object).has_value();
  } catch (const io::Error& error) {
    facts.findings.push_back(
        {.id = "fleet-config-unreadable",
         .message = error.what(),
         .fix = {error.remedy(), kubectl_command({"-n", facts.id().ns, "edit", "configmap",
                                                  fleet_settings::config_map})}});
  }
}

Activity look_at_activity(ReleaseFacts& facts, const Services& services) {
  Activity activity;
  if (!facts.change.line && (facts.upgrades() || facts.assessment.state == ReleaseState::current))
    if_permitted("whether the workloads are ready", facts.findings,
                 [&] { activity.unready_workloads = find_unready_workloads(facts, services); });
  if (!facts.denied_permissions.empty()) return activity;
  const Release& release = facts.release;
  if (!rancher::kept_settings_of(release.id).empty())
    look_at_kept_settings(facts, activity, services.cluster.api);
  if (facts.rolls_back() || facts.uninstalls() || facts.change.clears_the_way ||
      release.newest() != release.deployed() || !release.also_deployed.empty())
    activity.rancher_operations =
        running_on(release.id, read_rancher_operations(services.cluster.api));
  return activity;
}

void look_at_lease(ReleaseFacts& facts, io::Time asked_at, const Services& services) {
  Api& api = services.cluster.api;
  const io::Strings denied = denied_for_lease(facts.id(), services.cluster.rights);
  if (!services.policy.is_as_helm) {
    facts.denied_permissions.insert(facts.denied_permissions.end(), denied.begin(), denied.end());
  } else if (!denied.empty()) {
    facts.findings.push_back(no_lease_finding(facts.id()));
  }
  if (const Lease lease = find_lease(api, facts.id()); lease.is_held_by_another(asked_at))
    facts.other_run = fmt::format("the Lease {} is held by {}", LeaseId::of(facts.id()).text(),
                                  lease.holder_text());
}

// Only those that a guard of these releases asks for.
ClusterFacts gather_cluster_facts(const std::vector<ReleasePlan>& plans, const RancherView& rancher,
                                  Api& api) {
  ClusterFacts facts{.rancher = rancher};
  if (std::ranges::any_of(plans,
                          [](const ReleasePlan& each) { return each.facts.chart.has_value(); }))
    facts.kubernetes_version = api.kubernetes_version();
  if (std::ranges::none_of(plans, &ReleasePlan::waits_for_rancher)) return facts;
  if (const auto denial = try_reading(
          [&] { facts.rancher_unready = why_rancher_is_unready(api, rancher.targets_version); }))
    facts.rancher_unready =
        "this cannot be checked, so it counts as not rolled out: " + denial->message;
  return facts;
}

// A rehearsal beside another writer meets objects that its own history does not explain.
void require_true_refusal(const Plan& plan, History& history) {
  const Finding* blocker = deciding_blocker(plan.findings);
  if (blocker == nullptr || !io::is_refusal(blocker->fault)) return;
  for (const auto& release : plan.releases) {
    if (last_helm_step(release.steps) != nullptr &&
        !is_unchanged(release.facts.release, history.read(release.id())))
      throw io::Error(
          io::Fault::busy,
          fmt::format("another writer has changed {} during its rehearsal", release.id().text()),
          "Nothing was changed. Run the command again.");
  }
}

// Gathers the facts of one release. They decide its steps, whose rehearsal gives further facts.
class Drafter {
 public:
  Drafter(ReleasePlan& plan, const Charts& charts, const Services& services)
      : facts_(plan.facts), steps_(plan.steps), services_(services) {
    if (facts_.upgrades() && charts.contains(facts_.id()))
      input_ = {&charts.at(facts_.id()), facts_.release.last_good()->values};
  }

  void draft() {
    Cluster& cluster = services_.cluster;
    const auto once = cluster.api.read_once();
    const io::Time began = std::max(cluster.api.now(), facts_.release.seen_at);
    if (!facts_.stays()) {
      cluster.rights.ask_ahead(facts_.id().ns);
      cluster.api.read_ahead(LeaseId::of(facts_.id()).path());
    }
    draft_steps();
    if (!facts_.stays() || !steps_.empty()) look_at_lease(facts_, began, services_);
  }

 private:
  void draft_steps() {
    // Only its records may change.
    if (facts_.release.has_objects_elsewhere()) {
      if (!facts_.is_out_of_helms_reach) steps_ = steps_for(facts_, services_.policy);
      return;
    }
    steps_ = steps_for(facts_, services_.policy);
    const ReleaseState state = facts_.assessment.state;
    if (facts_.stays() && state != ReleaseState::current &&
        (state != ReleaseState::failed || !facts_.change.clears_the_way))
      return;
    if (input_.chart != nullptr || (facts_.change.line && facts_.upgrades())) {
      inspect_upgrade();
    } else if (const Revision* to = facts_.rollback_to()) {
      inspect(*to);
      if_permitted("whether Fleet still deploys this release", facts_.findings, [&] {
        if (agent_would_uninstall(services_.cluster.api, facts_.release, *to))
          facts_.findings.push_back(refuse_return_to_fleet(*to, facts_.id()));
      });
    } else if (facts_.uninstalls()) {
      inspect(Revision{.hooks = facts_.release.last_attempt()->hooks});
    } else if (state == ReleaseState::current && !facts_.release.also_deployed.empty()) {
      inspect(*facts_.release.newest());
    } else {
      inspect_records_and_hooks();
    }
    facts_.activity = look_at_activity(facts_, services_);
    plan_and_rehearse();
    go_around_grown_claims();
    plan_recreation();
    complete_rehearsals(facts_, steps_, services_);
    render_secrets_again(facts_, steps_, input_, services_);
  }

  // Only a rehearsal gives the new manifest.
  void inspect_upgrade() {
    for (const auto& revision : facts_.release.revisions)
      services_.cluster.objects.read_ahead(
          parse_manifest(revision.manifest, facts_.id().ns).objects, facts_.id().ns);
    plan_and_rehearse();
    inspect_planned_revision();
    if (keep_numbers_exact()) {
      steps_.clear(); // Their rehearsal had other values.
      plan_and_rehearse();
      inspect_planned_revision();
    }
    // What Helm is shown does not change what it renders, but it may have stopped before that.
    const Step* step = last_helm_step(steps_);
    const bool has_stopped = step != nullptr && !step->is_rehearsed();
    if (facts_.inspection && plan_and_rehearse() && has_stopped) inspect_planned_revision();
  }

  // False if none would be altered.
  bool keep_numbers_exact() {
    if (input_.chart == nullptr || facts_.change.is_by_helm_alone || !facts_.inspection)
      return false;
    const Revision& good = *facts_.release.last_good();
    input_.exact_numbers = facts_.exact_numbers = altered_numbers(
        good.values, facts_.inspection->objects_of(good), facts_.inspection->wanted.objects);
    return !input_.exact_numbers.empty();
  }

  void inspect_planned_revision() {
    const auto planned = planned_revision(steps_, facts_, input_, services_);
    if (facts_.change.line && planned) {
      facts_.change.goal = *planned;
      facts_.assessment = facts_.compare_with_goal(facts_.release);
      const auto& rehearsal = last_helm_step(steps_)->rehearsal;
      facts_.has_new_namespace =
          rehearsal && without(rehearsal->prepared, rehearsal->overwritten)
                           .contains({.kind = "Namespace", .name = facts_.id().ns});
    }
    inspect(planned);
  }

  // False if the steps have been rehearsed already.
  bool plan_and_rehearse() {
    Steps earlier = std::exchange(steps_, steps_for(facts_, services_.policy));
    if (take_rehearsals(steps_, std::move(earlier))) return false;
    rehearse(steps_, facts_, input_, services_);
    return true;
  }

  void go_around_grown_claims() {
    auto* goal = std::get_if<Revision>(&facts_.change.goal);
    const Step* step = last_helm_step(steps_);
    if (!facts_.rolls_back() || goal == nullptr || step == nullptr || !facts_.inspection) return;
    const Objects grown = claims_at_live_size(*step, *facts_.inspection);
    if (grown.empty()) return;
    Objects& wanted = facts_.inspection->wanted.objects;
    for (const auto& [key, claim] : grown) wanted[key] = facts_.grown_claims[key] = claim;
    goal->manifest = with_objects(goal->manifest, wanted, facts_.id().ns);
    plan_and_rehearse();
  }

  // Only what the rehearsal has refused is deleted, so a second run deletes nothing.
  void plan_recreation() {
    const Step* step = last_helm_step(steps_);
    if (step == nullptr || !facts_.inspection) return;
    Inspection& inspection = *facts_.inspection;
    if (inspection.recreatable.empty()) return;
    inspection.recreated = find_recreatable(*step, inspection);
    std::erase_if(inspection.recreated,
                  [&](const auto& entry) { return !inspection.recreatable.contains(entry.first); });
    plan_and_rehearse();
  }

  void inspect_records_and_hooks() {
    if (facts_.change.clears_the_way)
      facts_.inspection = begin_inspection_of_hooks(facts_, services_.cluster.objects);
    if (facts_.inspection || facts_.change.verb == Verb::forget ||
        std::ranges::any_of(steps_, std::mem_fn(&Step::edits_record)))
      look_at_cluster();
  }

  void inspect(const std::optional<Revision>& wanted) {
    facts_.inspection.reset();
    if (wanted) {
      Inspection inspection = begin_inspection(facts_, *wanted, services_.cluster.objects);
      services_.cluster.objects.read_ahead(inspection.wanted.objects, facts_.id().ns);
      for (const auto& [number, manifest] : inspection.manifests)
        services_.cluster.objects.read_ahead(manifest.objects, facts_.id().ns);
      inspection.recreatable =
          named_by_recreate(inspection.wanted.objects, facts_.id(), services_.policy);
      facts_.inspection = std::move(inspection);
    }
    look_at_cluster();
  }

  void look_at_cluster() {
    Cluster& cluster = services_.cluster;
    facts_.denied_permissions = denied_permissions(facts_, cluster);
    if (facts_.inspection) inspect_objects(facts_, *facts_.inspection, cluster);
    if (facts_.inspection) look_at_hooks(*facts_.inspection);

    facts_.findings = each_once(facts_.findings);
  }

  void look_at_hooks(const Inspection& inspection) {
    facts_.unstarted_hooks.clear();
    for (const auto& [key, live] : inspection.live.objects) {
      if (!hook_settings_of(live.object).events.empty() &&
          has_never_started(services_.cluster.api, live.object))
        facts_.unstarted_hooks.insert(key);
    }
  }

  ReleaseFacts& facts_;
  Steps& steps_;
  const Services& services_;
  HelmInput input_;
};

} // namespace

std::vector<ReleasePlan> draft_plans(std::vector<ReleaseFacts> releases, const Charts& charts,
                                     const Services& services) {
  std::vector<ReleasePlan> plans;
  for (auto& facts : releases) plans.push_back({std::move(facts)});
  std::vector<ReleasePlan*> with_helm;
  for (auto& plan : plans) {
    if (needs_helm(plan.facts)) {
      plan.facts.helm = services.helm().version();
      with_helm.push_back(&plan);
    } else {
      Drafter(plan, charts, services).draft();
    }
  }
  if (with_helm.empty()) return plans;

  services.progress.show("rehearsing", io::counted(with_helm.size(), "release"));
  io::in_parallel(with_helm.size(), rehearsals_at_once, [&](std::size_t i) {
    if (i == 0) return Drafter(*with_helm[i], charts, services).draft();
    Cluster own(services.cluster.api.sibling(services.policy.request_timeout),
                services.cluster.history.storage());
    Drafter(*with_helm[i], charts, services.on(own)).draft();
  });
  services.progress.show("rehearsing", "");
  return plans;
}

Plan plan_with(std::vector<ReleaseFacts> releases, const Charts& charts, const RancherView& rancher,
               const Services& services) {
  std::vector<ReleasePlan> plans = draft_plans(std::move(releases), charts, services);
  const ClusterFacts cluster = gather_cluster_facts(plans, rancher, services.cluster.api);
  Plan plan = make_plan(std::move(plans), cluster, services.policy);
  require_true_refusal(plan, services.cluster.history);
  return plan;
}

bool if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look) {
  const auto denial = try_reading(look);
  if (denial) {
    findings.push_back(
        {.id = "check-not-run",
         .severity = Severity::note,
         .message = fmt::format("Not checked, {}: {}.", denial->why_not_checked, what)});
  }
  return !denial;
}

} // namespace reconcile
