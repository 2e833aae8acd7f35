#include "reconcile/plan/repair.hpp"

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/plan/pending.hpp"

namespace reconcile {
namespace {

bool is_removed(const Release& release) {
  const Status status = release.newest()->status;
  return status == Status::uninstalling || status == Status::uninstalled;
}

// Helm can upgrade over a failed revision, so that alone is no reason.
bool is_stuck(const Release& release, const Owner& owner, const RepairFacts& repair) {
  const Revision& newest = *release.newest();
  if (newest.status == Status::deployed || is_removed(release)) return false;
  return is_pending(newest.status) || release.deployed() == nullptr || is_rollback(newest) ||
         owner.uninstalls_failed_release() || repair.rewritten.contains(release.base()->number);
}

Goal goal_for(const Release& release, const RepairFacts& repair, Strategy strategy) {
  const Status status = release.newest()->status;
  if (strategy == Strategy::unlock) {
    const bool is_locked =
        is_pending(status) ||
        (status == Status::failed && repair.rewritten.contains(release.base()->number));
    return is_locked ? Goal(Unlock{}) : Stay{};
  }
  if (status == Status::deployed) return Stay{};
  const bool goes_back = strategy == Strategy::rollback && !is_removed(release);
  return Rollback{goes_back ? *release.last_good() : *release.last_attempt()};
}

bool changes_records(const ReleaseFacts& facts, const RepairFacts& repair) {
  return !facts.has_goal<Stay>() ||
         (facts.assessment.state == State::current && !repair.rewritten.empty());
}

// Helm runs only the rollback hooks of the revision that it goes to.
Findings guard_hooks(const ReleaseFacts& facts, const Policy& policy) {
  const Revision* to = facts.rollback_to();
  if (to == nullptr || !facts.inspection || was_deployed(*to) || is_rollback(*to)) return {};
  const std::string action =
      to->number == 1 || to->status == Status::pending_install || is_removed(facts.release)
          ? "install"
          : "upgrade";
  io::Strings hooks;
  for (const auto& [key, object] : facts.inspection->wanted.hook_objects_at(action))
    hooks.push_back(facts.inspection->mask(key.text()));
  if (hooks.empty()) return {};
  const bool is_allowed = policy.skip_hooks || is_removed(facts.release);
  return {{.id = "hooks-skipped",
           .severity = is_allowed ? Severity::warning : Severity::blocker,
           .message = fmt::format("This does not run the chart's {} hooks. If Helm died before "
                                  "them, their work is not done.",
                                  action),
           .evidence = io::join(hooks, ", "),
           .fix = is_allowed ? Fix()
                             : Fix{"If they have run, or are not needed:",
                                   next_command({"repair", facts.id().text(), "--strategy",
                                                 "finish", "--skip-hooks"})}}};
}

Findings guard_owner(const ReleaseFacts& facts, const RepairFacts& repair) {
  const Owner& owner = facts.owner;
  if (owner.kind == Owner::Kind::flux && changes_records(facts, repair)) {
    return {{.id = "owner-forbids",
             .message = owner.text() + " manages this release, and a repair would fight it.",
             .fix = repair_fix(facts.release, owner)}};
  }
  if (!owner.uninstalls_failed_release() || !facts.has_goal<Unlock>()) return {};
  return {{.id = "owner-forbids",
           .message = owner.text() +
                      " manages this release, and uninstalls it when it is marked as failed."}};
}

Fix way_to_unpause(const Owner& owner) {
  // A ManagedChart would write the field back into its Bundle.
  const bool is_managed_chart = owner.name.starts_with("mcc-");
  return {
      "A running Harvester upgrade pauses it on purpose, and goes on by itself. Otherwise, first:",
      kubectl_command(
          {"-n", owner.ns, "patch",
           is_managed_chart ? "managedcharts.management.cattle.io" : "bundles.fleet.cattle.io",
           owner.name.substr(is_managed_chart ? 4 : 0), "--type", "merge", "-p",
           R"({"spec":{"paused":false}})"})};
}

std::optional<Finding> why_fleet_cannot_sync(const Owner& owner, const RepairFacts& repair) {
  const auto because = [](const std::string& reason, const Fix& fix) {
    return Finding{.id = "fleet-cannot-sync",
                   .severity = Severity::warning,
                   .message = "Fleet is not asked to deploy it again: " + reason + ".",
                   .fix = fix};
  };
  if (!owner.bundle) {
    return because("its Bundle was not found on this cluster",
                   "If another Rancher manages this cluster, raise spec.forceSyncGeneration of the "
                   "Bundle there.");
  }
  if (repair.fleet_is_stuck) {
    return because("Fleet's own release is stuck",
                   {"Repair that first:", own_command({"repair", "cattle-fleet-system/fleet"})});
  }
  return owner.bundle->is_paused ? std::optional(because("the Bundle " + owner.name + " is paused",
                                                         way_to_unpause(owner)))
                                 : std::nullopt;
}

bool owner_has_work(const ReleaseFacts& facts, const RepairFacts& repair) {
  const bool is_sound =
      facts.assessment.state == State::current || facts.assessment.state == State::failed;
  return changes_records(facts, repair) ||
         (is_sound && facts.owner.bundle && !facts.owner.bundle->problem.empty());
}

} // namespace

ReleaseFacts assess_repair(Release release, const Controllers& controllers, RepairFacts repair,
                           std::optional<Strategy> strategy, const Policy& policy) {
  const bool is_readable = release.newest()->damage.empty() &&
                           release.last_good()->damage.empty() &&
                           release.newest()->status != Status::unknown;
  if (!strategy && is_stuck(release, controllers.owner, repair))
    strategy = was_deployed(*release.last_good()) ? Strategy::rollback : Strategy::finish;
  const Goal goal = strategy && is_readable ? goal_for(release, repair, *strategy) : Stay{};
  const auto* rollback = std::get_if<Rollback>(&goal);
  const Revision destination = rollback != nullptr ? rollback->to : *release.last_good();

  ReleaseFacts facts{assess_rollback(std::move(release), destination, controllers, policy)};
  facts.goal = goal;
  facts.is_repair = true;
  facts.repair = std::move(repair);
  if (!controllers.is_complete) {
    facts.findings.push_back({.id = "check-not-run",
                              .severity = Severity::warning,
                              .message = "Not checked, for lack of permission: which controller "
                                         "manages this release, and whether it is at work."});
  }
  if (strategy == Strategy::rollback && rollback != nullptr && !was_deployed(destination) &&
      !is_removed(facts.release)) {
    facts.findings.push_back(
        {.id = "helm-no-deployed",
         .message = "No revision was ever deployed, so there is none to roll back to."});
  }
  return facts;
}

bool should_ask_owner(const ReleaseFacts& facts, const RepairFacts& repair) {
  const Owner& owner = facts.owner;
  if (!owner_has_work(facts, repair)) return false;
  return owner.kind == Owner::Kind::fleet
             ? !why_fleet_cannot_sync(owner, repair)
             : owner.kind == Owner::Kind::rancher && !owner.name.empty();
}

Findings guard_repair(const ReleaseFacts& facts, const RepairFacts& repair, const Policy& policy) {
  Findings findings = guard_owner(facts, repair);
  append(findings, guard_hooks(facts, policy));
  if (!repair.api_changes.empty() && changes_records(facts, repair)) {
    Finding& note = findings.emplace_back(removed_apis_finding(
        facts.id(), io::join({repair.api_changes.begin(), repair.api_changes.end()}, "\n")));
    note.severity = Severity::note;
    note.fix = {};
  }
  if (facts.owner.kind != Owner::Kind::fleet || !owner_has_work(facts, repair)) return findings;
  if (auto finding = why_fleet_cannot_sync(facts.owner, repair)) {
    if (!changes_records(facts, repair)) finding->severity = Severity::blocker;
    findings.push_back(std::move(*finding));
  }
  if (const auto& bundle = facts.owner.bundle; bundle && !bundle->problem.empty()) {
    findings.push_back({.id = "bundle-error",
                        .severity = Severity::note,
                        .message = "Its Bundle is not ready.",
                        .evidence = excerpt(facts.mask()(bundle->problem))});
  }
  return findings;
}

} // namespace reconcile
