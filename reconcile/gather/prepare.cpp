#include "reconcile/gather/prepare.hpp"

#include <algorithm>
#include <span>

#include "reconcile/doctor/checks/releases.hpp"
#include "reconcile/doctor/other_releases.hpp"
#include "reconcile/doctor/rancher.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/survey.hpp"
#include "reconcile/plan/undo.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/targets/select.hpp"

namespace reconcile {
namespace {

std::vector<ReleaseId> ids_of(const TargetSet& targets) {
  std::vector<ReleaseId> ids;
  for (const auto& target : targets.targets) ids.push_back(target.id);
  return ids;
}

struct Assessed {
  std::vector<AssessedRelease> releases;
  RancherView rancher;
  Findings findings; // About no one target.
};

// Fleet's copy of a system chart is not Rancher's to upgrade.
bool is_left_out(const Target& target, const Release& release) {
  return target.if_installed &&
         (release.newest() == nullptr || release.newest()->status == RevisionStatus::uninstalled ||
          owner_in(release).kind == Owner::Kind::fleet);
}

// Rancher's releases are known by their names, and nothing is asked about one that is at rest.
Controllers controllers_of(const Target& target, const Release& release, ControllerReader& reader,
                           const Policy& policy) {
  const bool is_deployed = release.newest() == release.deployed() && release.also_deployed.empty();
  const bool is_at_rest =
      !policy.reapply && classify(target, release).state == ReleaseState::current;
  return is_deployed && (is_at_rest || rancher::manages(release.id))
             ? Controllers{owner_in(release)}
             : reader.read(release);
}

// One namespace's account cannot see the controllers, which run elsewhere.
void note_unknown_writer(const Release& release, const Controllers& controllers,
                         const Policy& policy, Findings& findings) {
  if (!controllers.is_complete && !policy.scope.empty() && health_of(release).is_stuck())
    append(findings, with_subject(release.id.text(), {unknown_controller(Severity::warning)}));
}

void look_at_rancher(const TargetSet& targets, ClusterReader& reader, Storage storage,
                     const Policy& policy, Assessed& assessed) {
  if (rancher::is_out_of_scope(policy.scope)) return;
  if_permitted("Rancher's settings", assessed.findings, [&] {
    assessed.rancher.settings =
        rancher::settings_in(targets.ranchers_settings ? *targets.ranchers_settings
                                                       : rancher::read_setting_objects(reader));
  });
  std::vector<ReleaseId> named = ids_of(targets);
  for (const auto& target : targets.left_out) named.push_back(target.id);
  History history(reader, storage);
  if_permitted("Rancher's other system charts", assessed.findings, [&] {
    rancher::pin_upgrade_controller(reader, assessed.rancher.settings);
    append(assessed.findings, find_system_charts_behind(history, assessed.rancher, named, policy));
  });
}

Findings look_at_other_releases(const TargetSet& targets, ClusterReader& reader, Storage storage,
                                const Policy& policy) {
  Findings findings;
  History history(reader, storage);
  ControllerReader controllers(reader);
  if_permitted(
      policy.scope.empty() ? "pending releases in other namespaces" : "other pending releases",
      findings,
      [&] { findings = find_other_stuck_releases(history, controllers, ids_of(targets), policy); });
  return findings;
}

Assessed assess_cluster(const TargetSet& targets, ClusterReader& reader, History& history,
                        const Policy& policy) {
  std::vector<Release> releases;
  Assessed assessed{.rancher = {.targets_version = targets.rancher_version},
                    .findings = targets.findings};
  Findings of_others;
  read_side_by_side(reader, 3, [&](ClusterReader& own, std::size_t part) {
    if (part == 0) releases = history.read(ids_of(targets));
    if (part == 1) look_at_rancher(targets, own, history.storage(), policy, assessed);
    if (part == 2) of_others = look_at_other_releases(targets, own, history.storage(), policy);
  });
  append(assessed.findings, of_others);

  ControllerReader controllers(reader);
  for (std::size_t i = 0; i < releases.size(); ++i) {
    const Target& target = targets.targets[i];
    if (is_left_out(target, releases[i])) continue;
    const Controllers found = controllers_of(target, releases[i], controllers, policy);
    note_unknown_writer(releases[i], found, policy, assessed.findings);
    assessed.releases.push_back(assess(target, std::move(releases[i]), found, policy));
  }
  return assessed;
}

std::vector<AssessedRelease> assess_listing(const TargetSet& targets,
                                            const std::vector<Release>& listing,
                                            const Policy& policy) {
  std::vector<AssessedRelease> assessed;
  for (const auto& target : targets.targets) {
    const auto listed = std::ranges::find(listing, target.id, &Release::id);
    Release release =
        listed == listing.end() ? Release{.id = target.id, .is_from_listing = true} : *listed;
    // A pasted table may have lost its last column.
    for (auto& revision : release.revisions) {
      if (revision.app_version.empty()) revision.app_version = target.app_version;
    }
    if (!is_left_out(target, release))
      assessed.push_back(assess(target, release, {owner_in(release)}, policy));
  }
  return assessed;
}

std::vector<ReleaseFacts> to_be_gathered(std::vector<AssessedRelease> assessed,
                                         const TargetSet& targets) {
  std::vector<ReleaseFacts> releases;
  for (auto& each : assessed) {
    each.change.target_set = targets.fingerprint;
    releases.push_back({std::move(each)});
  }
  return releases;
}

Findings limits_of_a_listing() {
  return {{.id = "check-not-run",
           .severity = Severity::note,
           .message = "Only a listing was read. Not checked: the values, rendering, CRD deletion, "
                      "ownership, permissions, webhooks and other writers. Helm 3's plain `helm "
                      "list` also hides pending releases."}};
}

void assess_undoing(const ReleaseId& id, const Mark& mark, const Services& services,
                    std::vector<ReleaseFacts>& releases, Findings& skipped) {
  History& history = services.cluster.history;
  Release release = history.read(id);
  const auto previous = history.read_revision(id, mark.previous);
  if (auto reason = reason_to_skip(mark, release, previous)) {
    skipped.push_back(std::move(*reason));
  } else if (previous) {
    const Controllers controllers = ControllerReader(services.cluster.api).read(release);
    note_unknown_writer(release, controllers, services.policy, skipped);
    releases.push_back(
        {assess(undoing(release, *previous), release, controllers, services.policy)});
  }
}

bool are_all_current(const std::vector<Target>& targets, const Services& services) {
  bool are_current = false;
  try_reading([&] {
    are_current = std::ranges::all_of(targets, [&](const Target& target) {
      return services.policy.covers(target.id) &&
             classify(target, services.cluster.history.read(target.id)).state ==
                 ReleaseState::current;
    });
  });
  return are_current;
}

// Only of the releases that `undo` is asked about, so that a later run on others hides nothing.
History::Summaries read_marked(const io::Strings& only, const Services& services) {
  History::Summaries marked =
      services.cluster.history.summarise(services.policy.scope, std::string(Mark::format_label));
  if (only.empty()) return marked;
  std::vector<ReleaseId> ids;
  for (const auto& [id, revisions] : marked) ids.push_back(id);
  const std::set<ReleaseId> chosen =
      choose_releases(ids, only, "the releases that a run has changed");
  std::erase_if(marked, [&](const auto& entry) { return !chosen.contains(entry.first); });
  return marked;
}

Survey survey_with_rancher(std::vector<AssessedRelease> releases, RancherView rancher,
                           ClusterReader& reader, const Policy& policy) {
  Findings unchecked;
  try {
    rancher.hindrances = find_hindrances(reader, rancher, releases);
    rancher.outages = find_outages(reader, releases);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access && error.fault() != io::Fault::input) throw;
    rancher.hindrances_are_known = false;
    unchecked.push_back({.id = "check-not-run",
                         .severity = Severity::note,
                         .message = "Not checked: whether Rancher can do the upgrade by itself.",
                         .evidence = error.what()});
  }
  Survey survey = make_survey(std::move(releases), std::move(rancher), policy);
  append(survey.findings, unchecked);
  return survey;
}

} // namespace

Survey survey_cluster(const TargetSet& targets, ClusterReader& reader, History& history,
                      const Policy& policy) {
  auto [releases, rancher, findings] = assess_cluster(targets, reader, history, policy);
  Survey survey;
  if (auto outdated = check_outdated(targets, rancher.settings.version)) {
    // All else that these targets would tell is wrong.
    survey = {.releases = std::move(releases),
              .rancher = std::move(rancher),
              .findings = {std::move(*outdated)},
              .work_to_do = true,
              .apply_can_do_it = false};
  } else {
    const bool is_before = is_before_upgrade(targets, rancher);
    survey = is_before && !rancher.is_at_targets_version()
                 ? survey_before_upgrade(std::move(releases), std::move(rancher), policy)
                 : survey_with_rancher(std::move(releases), std::move(rancher), reader, policy);
    survey.is_before_upgrade = is_before;
  }
  survey.is_from_bundle = targets.is_from_bundle;
  survey.upgrade = targets.upgrade;
  append(survey.findings, findings);
  return survey;
}

Prepared prepare_upgrade(const TargetSet& targets, const Services& services, Runner runner) {
  outwait_dead_runs(ids_of(targets), services);
  auto [assessed, rancher, findings] =
      assess_cluster(targets, services.cluster.api, services.cluster.history, services.policy);
  if (auto outdated = check_outdated(targets, rancher.settings.version))
    return {.plan = {.findings = {std::move(*outdated)}}, .origin = targets.origin};
  for (auto& each : assessed) each.change.is_by_helm_alone = runner == Runner::script;
  std::vector<ReleaseFacts> releases = to_be_gathered(std::move(assessed), targets);
  // Without Helm, the downloads would be useless.
  if (std::ranges::any_of(releases, [](const ReleaseFacts& each) { return !each.stays(); })) {
    services.helm();
  }
  Prepared prepared{.charts = gather_charts(releases, services.fetch), .origin = targets.origin};
  prepared.mark = Mark::of_new_run(
      targets.fingerprint, !prepared.charts.empty() && are_all_current(targets.left_out, services));
  prepared.plan = plan_with(std::move(releases), prepared.charts, rancher, services);
  append(prepared.plan.findings, findings);
  return prepared;
}

Survey survey_listing(const TargetSet& targets, const std::vector<Release>& listing,
                      const Policy& policy) {
  Survey survey = make_survey(assess_listing(targets, listing, policy), {}, policy);
  append(survey.findings, limits_of_a_listing());
  return survey;
}

Prepared prepare_from_listing(const TargetSet& targets, const std::vector<Release>& listing,
                              const ChartFetcher& fetch, const Policy& policy) {
  auto releases = to_be_gathered(assess_listing(targets, listing, policy), targets);
  Prepared prepared{.charts = gather_charts(releases, fetch),
                    .mark = Mark::of_new_run(targets.fingerprint, targets.left_out.empty()),
                    .origin = targets.origin};
  std::vector<ReleasePlan> plans;
  for (const auto& facts : releases) plans.push_back({facts, steps_for(facts, policy)});
  prepared.plan = make_plan(std::move(plans), {.findings = limits_of_a_listing()}, policy);
  return prepared;
}

Prepared prepare_undo(const io::Strings& only, const Services& services) {
  const LastRun last = last_run(read_marked(only, services));
  std::vector<ReleaseFacts> releases;
  Findings skipped;
  std::vector<ReleaseId> ids;
  for (const auto& upgrade : last.upgrades) ids.push_back(upgrade.id);
  outwait_dead_runs(ids, services);
  for (const auto& upgrade : last.upgrades)
    assess_undoing(upgrade.id, upgrade.mark, services, releases, skipped);
  for (const auto& id : last.only_repaired) skipped.push_back(repair_is_not_undone(id));

  Prepared prepared{.plan = plan_with(std::move(releases), {}, {}, services),
                    .origin = last.when ? "what was deployed before the run of " +
                                              io::format_time(*last.when)
                                        : "none: Helm's history shows no apply"};
  append(prepared.plan.findings, skipped);
  return prepared;
}

Plan plan_rollback_after_failure(const ReleaseId& id, const Mark& mark, const Services& services) {
  std::vector<ReleaseFacts> releases;
  Findings skipped;
  assess_undoing(id, mark, services, releases, skipped);
  // Rancher's state is no reason to stay with a failed upgrade, which may be what upset it.
  return make_plan(draft_plans(std::move(releases), {}, services), {.findings = skipped},
                   services.policy);
}

Findings plan_again(Prepared& prepared, std::size_t index, const Services& services) {
  ReleasePlan& release = prepared.plan.releases.at(index);
  const AssessedRelease& assessed = release.facts; // All that was gathered is gathered anew.
  ReleaseFacts facts{assessed};
  facts.chart = release.facts.chart;
  facts.grown_claims = release.facts.grown_claims; // Its goal has them already.
  services.cluster.objects.forget_discovery();
  services.cluster.rights.forget();
  release = std::move(draft_plans({std::move(facts)}, prepared.charts, services).front());
  return judge_again(prepared.plan, index, services.policy);
}

Mark mark_for(const Prepared& prepared, std::size_t index) {
  const auto later = std::span(prepared.plan.releases).subspan(index + 1);
  const auto upgrades = [](const ReleasePlan& each) {
    return has_step(each.steps, Action::upgrade);
  };
  Mark mark = prepared.mark;
  mark.position = static_cast<int>(index) + 1;
  mark.is_last = mark.is_last && std::ranges::none_of(later, upgrades);
  return mark;
}

} // namespace reconcile
