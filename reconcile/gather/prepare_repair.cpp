#include "reconcile/gather/prepare_repair.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/doctor/other_releases.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/pending.hpp"
#include "reconcile/plan/repair.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

ReleaseId find_release(const std::string& operand, const Services& services) {
  const io::Strings parts = io::split(operand, '/');
  const std::string& name = parts.back();
  const std::string ns = parts.size() == 2 ? parts.front() : "";
  if (parts.size() > 2 || !is_release_name(name) || (parts.size() == 2 && !is_namespace_name(ns))) {
    throw Error(Fault::usage,
                fmt::format("\"{}\" is not a release's name", io::printable_line(operand)),
                "The form is [NAMESPACE/]RELEASE.");
  }
  const auto found = services.cluster.history.summarise(ns, "name=" + name);
  if (found.size() == 1) return found.begin()->first;
  if (found.empty()) {
    const Fix advice{"Check the cluster and HELM_DRIVER, and see which releases there are:",
                     helm_command({"list", "-A", "--deployed", "--failed", "--pending"})};
    throw Error(Fault::not_found, "there is no release " + operand,
                advice.text(services.write_command));
  }
  io::Strings candidates;
  for (const auto& [id, revisions] : found) candidates.push_back(id.text());
  throw Error(
      Fault::usage,
      fmt::format("there is a release {} in {}", name, io::counted(found.size(), "namespace")),
      fmt::format("Name one of {}.", io::join(candidates, ", ")));
}

// Rancher's come first, since Fleet's releases need a working Fleet. X-crd comes before X.
std::vector<Release> read_releases(const io::Strings& operands, const Services& services) {
  std::set<ReleaseId> ids;
  for (const auto& operand : operands) ids.insert(find_release(operand, services));
  History& history = services.cluster.history;
  std::vector<Release> releases = operands.empty()
                                      ? read_pending_releases(history)
                                      : history.read(std::vector(ids.begin(), ids.end()));
  std::erase_if(releases, [](const Release& each) { return each.newest() == nullptr; });
  std::ranges::stable_sort(releases, {}, [](const Release& each) {
    return std::pair(!rancher::manages(each.id), !each.id.name.ends_with("-crd"));
  });
  return releases;
}

// Changes the manifests in `release`, which is only in memory.
void use_served_apis(Release& release, RepairFacts& repair, LiveObjects& objects) {
  for (auto& revision : release.revisions) {
    ServedManifest served = with_served_apis(revision.manifest, objects);
    if (served.changes.empty()) continue;
    revision.manifest = std::move(served.text);
    repair.rewritten.insert(revision.number);
    repair.api_changes.merge(served.changes);
  }
}

// All that a repair knows of a release before a strategy is chosen.
struct Candidate {
  Release release;
  Controllers controllers;
  RepairFacts repair;

  ReleaseFacts assess(std::optional<Strategy> strategy, const Policy& policy) const {
    return assess_repair(release, controllers, repair, strategy, policy);
  }
};

std::vector<Candidate> read_candidates(const io::Strings& operands, const Services& services) {
  ControllerReader controllers(services.cluster.api);
  std::vector<Candidate> candidates;
  for (const auto& release : read_releases(operands, services))
    candidates.emplace_back(release, controllers.read(release));
  return candidates;
}

// And stays so, since it is not among those to be repaired.
bool is_fleet_stuck(const std::vector<Candidate>& candidates, History& history) {
  const ReleaseId fleet = rancher::chart_named("fleet")->id();
  const auto is_fleet = [&](const Candidate& each) { return each.release.id == fleet; };
  if (std::ranges::any_of(candidates, is_fleet)) return false;
  const auto revisions = history.summarise(fleet.ns, "name=" + fleet.name)[fleet];
  return !revisions.empty() && is_pending(revisions.back().status);
}

// Returns a warning for each that it takes out. It takes none if that would leave none.
Findings leave_out_busy(std::vector<Candidate>& candidates, const Policy& policy) {
  const auto is_busy = [&](const Candidate& each) {
    return !judge_writer(each.release, each.controllers, policy).is_gone();
  };
  Findings warnings;
  if (std::ranges::all_of(candidates, is_busy)) return warnings;
  for (const auto& each : candidates) {
    if (!is_busy(each)) continue;
    Finding& warning =
        warnings.emplace_back(pending_finding_for_other(each.release, each.controllers, policy));
    warning.severity = Severity::warning;
    warning.message += " It is left out.";
  }
  std::erase_if(candidates, is_busy);
  return warnings;
}

// Nothing is rewritten on a guess, so incomplete discovery is a blocker.
Findings look_at_apis(Candidate& candidate, const Services& services) {
  try {
    use_served_apis(candidate.release, candidate.repair, services.cluster.objects);
    return {};
  } catch (const Error& error) {
    if (error.fault() != Fault::connection) throw;
    services.cluster.api.kubernetes_version(); // Throws if the whole server is gone.
    return {{.id = "apiservice-unavailable",
             .subject = candidate.release.id.text(),
             .message = "The cluster's list of APIs is incomplete for a group that this release "
                        "uses. Its objects could be taken for removed ones.",
             .evidence = error.what(),
             .fix = {"Bring that API back first. This finds the cause:", own_command({"doctor"})}}};
  }
}

Fix other_strategies(const Candidate& candidate, const Services& services) {
  Fix commands;
  for (const Strategy strategy : strategies) {
    const Plan plan = plan_with({candidate.assess(strategy, services.policy)}, {}, {}, services);
    if (!plan.has_steps() || deciding_blocker(plan.findings) != nullptr) continue;
    commands = commands + Fix{next_command({"repair", candidate.release.id.text(), "--strategy",
                                            std::string(name_of(strategy))})};
  }
  return commands.empty() ? commands : "Another strategy would pass:" + commands;
}

} // namespace

Prepared prepare_repair(const io::Strings& operands, std::optional<Strategy> strategy,
                        const Services& services) {
  std::vector<Candidate> candidates = read_candidates(operands, services);
  Findings findings = operands.empty() ? leave_out_busy(candidates, services.policy) : Findings();
  std::vector<ReleaseFacts> releases;
  for (auto& candidate : candidates) {
    if (candidate.controllers.owner.kind == Owner::Kind::fleet)
      candidate.repair.fleet_is_stuck = is_fleet_stuck(candidates, services.cluster.history);
    const Findings blockers = look_at_apis(candidate, services);
    append(findings, blockers);
    if (blockers.empty()) releases.push_back(candidate.assess(strategy, services.policy));
  }

  Prepared prepared{.plan = plan_with(std::move(releases), {}, {}, services),
                    .mark = Mark::of_new_run("repair", false),
                    .origin = "revisions in Helm's own history"};
  for (const auto& candidate : candidates) {
    const auto refusal = std::ranges::find_if(prepared.plan.findings, [&](const Finding& each) {
      return each.subject == candidate.release.id.text() && each.severity == Severity::blocker &&
             each.fault == Fault::refused;
    });
    if (refusal != prepared.plan.findings.end())
      refusal->fix = refusal->fix + other_strategies(candidate, services);
  }
  append(prepared.plan.findings, findings);
  return prepared;
}

} // namespace reconcile
