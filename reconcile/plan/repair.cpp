#include "reconcile/plan/repair.hpp"

#include <algorithm>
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
bool is_stuck(const Release& release, const Owner& owner, const Repair& repair) {
  const Revision& newest = *release.newest();
  if (newest.status == Status::deployed || is_removed(release)) return false;
  return is_pending(newest.status) || release.deployed() == nullptr || is_rollback(newest) ||
         is_working_copy(newest) || owner.uninstalls_failed_release() ||
         repair.rewritten.contains(release.base()->number);
}

bool changes_records(const ReleaseFacts& facts, const Repair& repair) {
  return facts.move != Move::stay ||
         (facts.assessment.state == State::current && !repair.rewritten.empty());
}

// What the abandoned revision was doing. A `finish` that has failed leaves a rollback to it.
std::string unfinished_action(const Release& release, const Revision& revision) {
  const auto is_origin = [&](const Revision& each) {
    return !is_working_copy(each) && !was_deployed(each) && each.manifest == revision.manifest &&
           each.hooks == revision.hooks && each.values == revision.values;
  };
  const auto origin = std::ranges::find_if(release.revisions, is_origin);
  const Revision& first =
      is_rollback(revision) && origin != release.revisions.end() ? *origin : revision;
  if (first.number == 1 || first.status == Status::pending_install || is_removed(release))
    return "install";
  return is_rollback(first) ? "rollback" : "upgrade";
}

Findings guard_hooks(const ReleaseFacts& facts, const Repair& repair, const Policy& policy) {
  const Revision* to = facts.rollback_to();
  if (to == nullptr || !facts.inspection || was_deployed(*to) ||
      (repair.strategy != Strategy::finish && !is_removed(facts.release)))
    return {};
  const std::string action = unfinished_action(facts.release, *to);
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

Findings guard_owner(const ReleaseFacts& facts, const Repair& repair) {
  const Owner& owner = facts.owner;
  if (owner.kind == Owner::Kind::flux && changes_records(facts, repair)) {
    return {{.id = "owner-forbids",
             .message = owner.text() + " manages this release, and a repair would fight it.",
             .fix = repair_fix(facts.release, owner)}};
  }
  if (!owner.uninstalls_failed_release() || facts.move != Move::unlock) return {};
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

std::optional<Finding> why_fleet_cannot_sync(const Owner& owner, const Repair& repair) {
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

bool owner_has_work(const ReleaseFacts& facts, const Repair& repair) {
  const bool is_sound =
      facts.assessment.state == State::current || facts.assessment.state == State::failed;
  return changes_records(facts, repair) ||
         (is_sound && facts.owner.bundle && !facts.owner.bundle->problem.empty());
}

} // namespace

Repair choose_repair(Repair repair, const Release& release, const Owner& owner) {
  if (!repair.strategy && is_stuck(release, owner, repair))
    repair.strategy = was_deployed(*release.last_good()) ? Strategy::rollback : Strategy::finish;
  const bool goes_on = repair.strategy == Strategy::finish ||
                       (repair.strategy == Strategy::rollback && is_removed(release));
  repair.to = goes_on ? *release.last_attempt() : *release.last_good();
  return repair;
}

bool should_ask_owner(const ReleaseFacts& facts) {
  const Owner& owner = facts.owner;
  if (facts.repair() == nullptr) return false;
  const Repair& repair = *facts.repair();
  if (!owner_has_work(facts, repair)) return false;
  return owner.kind == Owner::Kind::fleet
             ? !why_fleet_cannot_sync(owner, repair)
             : owner.kind == Owner::Kind::rancher && !owner.name.empty();
}

Findings guard_repair(const ReleaseFacts& facts, const Repair& repair, const Policy& policy) {
  Findings findings = guard_owner(facts, repair);
  if (repair.strategy == Strategy::rollback && facts.move == Move::rollback &&
      !was_deployed(repair.to) && !is_removed(facts.release)) {
    findings.push_back(
        {.id = "helm-no-deployed",
         .message = "No revision was ever deployed, so there is none to roll back to."});
  }
  append(findings, guard_hooks(facts, repair, policy));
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
