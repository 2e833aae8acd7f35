#include "reconcile/gather/prepare.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <variant>

#include "chartcache/base/unicode.hpp"
#include "reconcile/doctor/checks/releases.hpp"
#include "reconcile/gather/gather.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/repair.hpp"
#include "reconcile/rancher/helm_controller.hpp"
#include "reconcile/rancher/values.hpp"
#include "reconcile/targets/namespaces.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

std::optional<ReleaseId> find_release(const std::string& operand, const Services& services) {
  const auto [ns, name] = parse_release_operand(operand, services.policy.scope);
  const auto found = services.cluster.history.summarise(ns, "name=" + name);
  if (found.size() == 1) return found.begin()->first;
  if (found.empty()) return std::nullopt;
  io::Strings candidates;
  for (const auto& [id, revisions] : found) candidates.push_back(id.text());
  throw Error(
      Fault::usage,
      fmt::format("there is a release {} in {}", name, io::counted(found.size(), "namespace")),
      fmt::format("Name one of {}.", io::join(candidates, ", ")));
}

// Version 0.2.0 left its working copies just below the revision that they were made for.
void find_old_copies(Release& release, History& history) {
  const Revision* deployed = release.deployed();
  if (deployed == nullptr || !is_rollback(*deployed)) return;
  for (int number = deployed->number - 1;; --number) {
    const auto revision = history.read_revision(release.id, number);
    if (!revision || revision->copy != CopyState::open) return;
    release.open_copies.insert(number);
  }
}

bool ends_the_history(std::optional<Strategy> strategy) {
  return strategy == Strategy::uninstall || strategy == Strategy::forget;
}

std::set<ReleaseId> find_named(const io::Strings& operands, std::optional<Strategy> strategy,
                               const Services& services, Findings& findings) {
  std::set<ReleaseId> ids;
  for (const auto& operand : operands) {
    if (const auto id = find_release(operand, services)) {
      ids.insert(*id);
    } else if (ends_the_history(strategy)) {
      findings.push_back({"release-missing", Severity::note, operand, "There is no such release."});
    } else {
      const std::string& scope = services.policy.scope;
      const Fix advice{
          "If its records were deleted, `helm upgrade --install` with all your values takes over "
          "its objects. "
          "Otherwise check the cluster and HELM_DRIVER, and see which releases there are:",
          helm_command({"list", scope.empty() ? "-A" : "--namespace=" + scope, "--deployed",
                        "--failed", "--pending"})};
      throw Error(Fault::not_found,
                  "there is no release " + operand +
                      (scope.empty() ? "" : " in namespace " + scope),
                  advice.text(services.print_command));
    }
  }
  return ids;
}

// `findings` gets those that only a person can decide on.
std::set<ReleaseId> find_interrupted(const Services& services, Findings& findings) {
  std::set<ReleaseId> ids;
  Findings failed;
  ControllerReader controllers(services.cluster.api);
  services.cluster.history.for_each(services.policy.scope, [&](const Release& release) {
    const HistoryHealth condition = health_of(release);
    if (condition.blocks_upgrade && !condition.by_default) {
      findings.push_back(
          stuck_finding_for_other(release, controllers.read(release), services.policy));
    } else if (condition.blocks_upgrade || !release.open_copies.empty()) {
      ids.insert(release.id);
    } else if (condition.state == ReleaseState::failed) {
      // Helm could upgrade it, so it is repaired only if it is named. But some owners will not.
      if (const Controllers found = controllers.read(release);
          found.owner.minds_failed_release() || !values_lost_by_rancher(release).empty())
        failed.push_back(stuck_finding_for_other(release, found, services.policy));
    }
  });
  Findings not_ours_to_see;
  if_permitted("held Jobs", not_ours_to_see, [&] {
    for (const auto& id : held_releases(services.cluster.api)) {
      if (services.policy.covers(id)) ids.insert(id);
    }
  });
  for (auto& finding : findings)
    finding.severity = ids.empty() ? Severity::blocker : Severity::warning;
  append(findings, failed);
  return ids;
}

// Rancher's come first, since Fleet's releases need a working Fleet. X-crd comes before X.
std::vector<Release> read_releases(const std::set<ReleaseId>& ids, History& history) {
  std::vector<Release> releases = history.read(std::vector(ids.begin(), ids.end()));
  std::erase_if(releases, [](const Release& each) { return each.newest() == nullptr; });
  for (auto& release : releases) find_old_copies(release, history);
  std::ranges::stable_sort(releases, {}, [](const Release& each) {
    return std::pair(!rancher::manages(each.id), !each.id.name.ends_with("-crd"));
  });
  return releases;
}

// All that a repair knows of a release before a strategy is chosen.
struct Candidate {
  Release release;
  Controllers controllers;
  Repair repair;

  ReleaseFacts assess(std::optional<Strategy> strategy, const Policy& policy) const {
    Repair asked = repair;
    asked.strategy = strategy;
    ReleaseFacts facts{reconcile::assess(repairing(asked, release, controllers.owner, policy),
                                         release, controllers, policy)};
    if (!controllers.is_complete) facts.findings.push_back(unknown_controller(Severity::warning));
    return facts;
  }

  // With the manifests changed in memory. The kinds of `coming_crds` count as served.
  Candidate with_served_apis(LiveObjects& objects, const Objects& coming_crds) const {
    Candidate changed = *this;
    changed.repair.apis = use_served_apis(changed.release, objects, coming_crds);
    return changed;
  }
};

std::vector<Candidate> read_candidates(const std::set<ReleaseId>& ids, const Services& services) {
  outwait_dead_runs({ids.begin(), ids.end()}, services);
  ControllerReader controllers(services.cluster.api);
  std::vector<Candidate> candidates;
  for (const auto& release : read_releases(ids, services.cluster.history))
    candidates.emplace_back(release, controllers.read(release));
  return candidates;
}

// It stays stuck, since this run does not repair it.
bool is_fleet_stuck(const std::vector<Candidate>& candidates, const Services& services) {
  const ReleaseId fleet = rancher::chart_named("fleet")->id();
  const auto is_fleet = [&](const Candidate& each) { return each.release.id == fleet; };
  if (!services.policy.covers(fleet) || std::ranges::any_of(candidates, is_fleet)) return false;
  std::vector<Revision> revisions;
  try_reading([&] {
    revisions = services.cluster.history.summarise(fleet.ns, "name=" + fleet.name)[fleet];
  });
  return !revisions.empty() && is_pending(revisions.back().status);
}

// Returns a warning for each that it takes out. It takes none if that would leave none.
Findings leave_out_busy(std::vector<Candidate>& candidates, const Policy& policy) {
  const auto is_busy = [&](const Candidate& each) {
    return is_pending(each.release.newest()->status) &&
           !judge_writer(each.release, each.controllers, policy).is_gone();
  };
  Findings warnings;
  if (std::ranges::all_of(candidates, is_busy)) return warnings;
  for (const auto& each : candidates) {
    if (!is_busy(each)) continue;
    Finding& warning =
        warnings.emplace_back(stuck_finding_for_other(each.release, each.controllers, policy));
    warning.severity = Severity::warning;
    warning.message += " It is left out.";
  }
  std::erase_if(candidates, is_busy);
  return warnings;
}

// The CRDs that its repair brings back. Nothing is rewritten on a guess, so incomplete discovery
// is a blocker.
std::variant<Objects, Finding> look_at_apis(Candidate& candidate, std::optional<Strategy> strategy,
                                            const Services& services) {
  try {
    LiveObjects& objects = services.cluster.objects;
    Candidate served = candidate.with_served_apis(objects, {});
    served.repair.strategy = strategy;
    candidate.repair.strategy =
        strategy_for(served.repair, served.release, served.controllers.owner);
    const ReleaseFacts facts = served.assess(strategy, services.policy);
    if (facts.rollback_to() == nullptr) return Objects();
    Objects crds = parse_manifest(facts.rollback_to()->manifest, facts.id().ns).objects;
    std::erase_if(crds, [&](const auto& entry) {
      return !entry.first.is_crd() || objects.serves(entry.second);
    });
    return crds;
  } catch (const Error& error) {
    if (error.fault() != Fault::connection) throw;
    services.cluster.api.kubernetes_version(); // Throws if the whole server is gone.
    return Finding{
        .id = "apiservice-unavailable",
        .subject = candidate.release.id.text(),
        .message = "The cluster's list of APIs is incomplete for a group that this release uses. "
                   "So it is not clear which of its APIs were removed.",
        .evidence = error.what(),
        .fix = {"Bring that API back first. This finds the cause:", own_command({"doctor"})}};
  }
}

// Takes out those that cannot be repaired, and returns their blockers.
Findings rewrite_removed_apis(std::vector<Candidate>& candidates, std::optional<Strategy> strategy,
                              const Services& services) {
  Findings blockers;
  Objects coming_crds;
  std::vector<Candidate> kept;
  std::ptrdiff_t with_crds = 0;
  for (auto& candidate : candidates) {
    auto found = look_at_apis(candidate, strategy, services);
    if (auto* crds = std::get_if<Objects>(&found)) {
      // The others may need its CRDs.
      kept.insert(crds->empty() ? kept.end() : kept.begin() + with_crds++, std::move(candidate));
      coming_crds.merge(*crds);
    } else {
      blockers.push_back(std::get<Finding>(found));
    }
  }
  for (auto& each : kept) each = each.with_served_apis(services.cluster.objects, coming_crds);
  candidates = std::move(kept);
  return blockers;
}

Fix other_strategies(const Candidate& candidate, const Services& services) {
  Fix commands;
  for (const Strategy strategy : strategies) {
    if (!why_unfit(strategy, candidate.release).empty()) continue;
    const Plan plan = plan_with({candidate.assess(strategy, services.policy)}, {}, {}, services);
    if (!plan.has_steps() || deciding_blocker(plan.findings) != nullptr) continue;
    commands = commands + Fix{next_command({"repair", candidate.release.id.text(), "--strategy",
                                            std::string(name_of(strategy))})};
  }
  return commands.empty() ? commands : "Another strategy would work:" + commands;
}

} // namespace

Prepared prepare_repair(const io::Strings& operands, std::optional<Strategy> strategy,
                        const Services& services) {
  if (operands.empty() && ends_the_history(strategy)) {
    throw Error(Fault::usage, "this strategy needs the name of a release",
                "Name it, as in `repair NAMESPACE/RELEASE`.");
  }
  Findings findings;
  std::vector<Candidate> candidates =
      read_candidates(operands.empty() ? find_interrupted(services, findings)
                                       : find_named(operands, strategy, services, findings),
                      services);
  if (operands.empty()) append(findings, leave_out_busy(candidates, services.policy));
  append(findings, rewrite_removed_apis(candidates, strategy, services));
  std::vector<ReleaseFacts> releases;
  for (auto& candidate : candidates) {
    if (candidate.controllers.owner.kind == Owner::Kind::fleet)
      candidate.repair.fleet_is_stuck = is_fleet_stuck(candidates, services);
    releases.push_back(candidate.assess(candidate.repair.strategy, services.policy));
  }

  Prepared prepared{.plan = plan_with(std::move(releases), {}, {}, services),
                    .mark = Mark::of_new_run("repair", false),
                    .origin = origin_of_a_repair};
  for (const auto& candidate : candidates) {
    const auto refusal = std::ranges::find_if(prepared.plan.findings, [&](const Finding& each) {
      return each.subject == candidate.release.id.text() && each.severity == Severity::blocker &&
             each.fault == Fault::refused &&
             each.id != "helm-uninstalling" && // The blockers name them.
             each.id != "release-missing";
    });
    if (refusal != prepared.plan.findings.end())
      refusal->fix = refusal->fix + other_strategies(candidate, services);
  }
  append(prepared.plan.findings, findings);
  return prepared;
}

} // namespace reconcile
