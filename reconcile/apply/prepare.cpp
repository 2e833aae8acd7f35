#include "reconcile/apply/prepare.hpp"

#include <algorithm>

#include "reconcile/apply/gather.hpp"
#include "reconcile/cluster/rancher_settings.hpp"
#include "reconcile/diagnose/bystanders.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/undo.hpp"

namespace reconcile {
namespace {

std::vector<ReleaseId> ids_of(const TargetSet& targets) {
  std::vector<ReleaseId> ids;
  for (const auto& target : targets.targets) ids.push_back(target.id);
  return ids;
}

struct Assessed {
  std::vector<ReleaseEvidence> releases;
  Findings findings; // About no one target.
};

Assessed assess_cluster(const TargetSet& targets, Cluster& cluster, const Policy& policy) {
  std::vector<Release> releases = cluster.history.read(ids_of(targets));
  Assessed assessed{.findings = targets.findings};
  rancher::Settings settings;
  if_permitted("Rancher's settings", assessed.findings,
               [&] { settings = read_rancher_settings(cluster.api); });
  if_permitted("pending releases in other namespaces", assessed.findings, [&] {
    append(assessed.findings,
           find_abandoned_bystanders(cluster.history, ids_of(targets), policy.stale_after));
  });
  for (std::size_t i = 0; i < releases.size(); ++i) {
    auto& evidence =
        assessed.releases.emplace_back(assess(targets.targets[i], std::move(releases[i]), policy));
    evidence.rancher = settings;
    evidence.targets_rancher = targets.rancher_version;
  }
  return assessed;
}

std::vector<ReleaseEvidence> assess_listing(const TargetSet& targets,
                                            const std::vector<Release>& listing,
                                            const Policy& policy) {
  std::vector<ReleaseEvidence> assessed;
  for (const auto& target : targets.targets) {
    const auto listed = std::ranges::find(listing, target.id, &Release::id);
    assessed.push_back(
        assess(target, listed == listing.end() ? Release{target.id} : *listed, policy));
    assessed.back().from_listing = true;
  }
  return assessed;
}

Findings limits_of_a_listing() {
  return {{.id = "check-not-run",
           .severity = Severity::note,
           .message = "A listing is all that was read. Not checked: the values, rendering, CRD "
                      "deletion, ownership, permissions, webhooks and other writers. "
                      "Helm 3's plain `helm list` also hides pending releases."}};
}

void assess_undoing(const ReleaseId& id, const Mark& mark, History& history,
                    std::vector<ReleaseEvidence>& releases, Findings& skipped) {
  Release release = history.read(id);
  const auto previous = history.read_revision(id, mark.previous);
  if (auto reason = reason_to_skip(mark, release, previous)) {
    skipped.push_back(std::move(*reason));
  } else if (previous) {
    releases.push_back(assess_rollback(std::move(release), *previous));
  }
}

Plan plan_with(std::vector<ReleaseEvidence> releases, const Charts& charts,
               const std::string& rancher_version, const Tools& tools) {
  gather_release_evidence(releases, charts, tools);
  const bool has_work = std::ranges::any_of(releases, [&](const ReleaseEvidence& each) {
    return each.course != Course::stay || !steps_for(each, tools.policy).empty();
  });
  return make_plan(std::move(releases),
                   has_work ? gather_cluster_evidence(rancher_version, tools) : ClusterEvidence(),
                   tools.policy);
}

} // namespace

Survey survey_cluster(const TargetSet& targets, Cluster& cluster, const Policy& policy) {
  auto [releases, findings] = assess_cluster(targets, cluster, policy);
  return make_survey(std::move(releases), findings, policy);
}

Prepared prepare_upgrade(const TargetSet& targets, const Tools& tools) {
  auto [releases, findings] = assess_cluster(targets, tools.cluster, tools.policy);
  // Without Helm, the downloads would be in vain.
  if (std::ranges::any_of(releases, [](const auto& each) { return each.course != Course::stay; })) {
    tools.helm();
  }
  Prepared prepared{.charts = gather_charts(releases, tools.fetch),
                    .fingerprint = targets.fingerprint,
                    .origin = targets.origin};
  prepared.plan = plan_with(std::move(releases), prepared.charts, targets.rancher_version, tools);
  append(prepared.plan.findings, findings);
  return prepared;
}

Survey survey_listing(const TargetSet& targets, const std::vector<Release>& listing,
                      const Policy& policy) {
  return make_survey(assess_listing(targets, listing, policy), limits_of_a_listing(), policy);
}

Prepared prepare_from_listing(const TargetSet& targets, const std::vector<Release>& listing,
                              const ChartFetcher& fetch, const Policy& policy) {
  auto releases = assess_listing(targets, listing, policy);
  Prepared prepared{.charts = gather_charts(releases, fetch),
                    .fingerprint = targets.fingerprint,
                    .origin = targets.origin};
  prepared.plan = make_plan(std::move(releases), {.findings = limits_of_a_listing()}, policy);
  return prepared;
}

Prepared prepare_undo(const Tools& tools) {
  History& history = tools.cluster.history;
  const auto upgrades = last_applied(history.summarise("", std::string(Mark::format_label)));
  std::vector<ReleaseEvidence> releases;
  Findings skipped;
  for (const auto& upgrade : upgrades)
    assess_undoing(upgrade.id, upgrade.mark, history, releases, skipped);
  Prepared prepared{.plan = plan_with(std::move(releases), {}, {}, tools),
                    .origin = upgrades.empty() ? "none: Helm's history shows no apply"
                                               : "what was deployed before the apply of " +
                                                     io::format_time(upgrades.front().when)};
  append(prepared.plan.findings, skipped);
  return prepared;
}

Plan prepare_retreat(const ReleaseId& id, const Mark& mark, const Tools& tools) {
  std::vector<ReleaseEvidence> releases;
  Findings skipped;
  assess_undoing(id, mark, tools.cluster.history, releases, skipped);
  gather_release_evidence(releases, {}, tools);
  // Rancher's state is no reason to stay with a failed upgrade, which may be what upset it.
  return make_plan(std::move(releases), {.findings = skipped}, tools.policy);
}

} // namespace reconcile
