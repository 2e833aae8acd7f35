#include "reconcile/plan/repair.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/changes.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"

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
         is_working_copy(newest) || owner.minds_failed_release() ||
         (owner.bundle && is_field_conflict(owner.bundle->problem)) ||
         repair.rewritten.contains(release.base()->number);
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

// Whether the cluster runs an image of this attempt in place of the goal's.
bool has_run(const Revision& attempt, const Inspection& inspection) {
  Objects live;
  for (const auto& [key, object] : inspection.objects_of(attempt))
    live[key] = inspection.live.object(key);
  auto running = images_in(live);
  auto wanted = images_in(inspection.wanted.objects);
  return std::ranges::any_of(images_in(inspection.objects_of(attempt)), [&](const auto& entry) {
    return running[entry.first] == entry.second && wanted[entry.first] != entry.second;
  });
}

Findings guard_downgrade(const ReleaseFacts& facts, const Policy& policy) {
  const Revision* to = facts.rollback_to();
  const auto version = to == nullptr ? std::nullopt : chartcache::Version::try_parse(to->version);
  if (!version || !facts.inspection) return {};
  for (const auto& attempt : facts.release.without_copies().revisions) {
    if (attempt.number <= to->number ||
        order_of(attempt, {.version = *version}) != chartcache::Order::newer ||
        !has_run(attempt, *facts.inspection))
      continue;
    // Their makers support no way back but a restored backup.
    const bool is_one_way =
        to->chart == "rancher" || to->chart == "harvester" || to->chart == "longhorn";
    const bool refuses = is_one_way && !policy.allow_downgrade;
    return {
        {.id = "rollback-downgrades",
         .severity = refuses ? Severity::blocker : Severity::warning,
         .message = fmt::format("Version {} has already been applied. After the rollback, {} runs "
                                "over any data that the newer one has written.",
                                attempt.version, to->version),
         .fix = refuses ? Fix{"To go back all the same, add --allow-downgrade. It is safer to "
                              "finish the upgrade:",
                              next_command({"repair", facts.id().text(), "--strategy", "finish"})}
                        : Fix()}};
  }
  return {};
}

} // namespace

bool changes_records(const ReleaseFacts& facts, const Repair& repair) {
  return facts.move != Move::stay ||
         (facts.assessment.state == State::current && !repair.rewritten.empty());
}

Repair choose_repair(Repair repair, const Release& release, const Owner& owner) {
  if (!repair.strategy && is_stuck(release, owner, repair))
    repair.strategy = was_deployed(*release.last_good()) ? Strategy::rollback : Strategy::finish;
  const bool goes_on = repair.strategy == Strategy::finish ||
                       (repair.strategy == Strategy::rollback && is_removed(release));
  repair.to = goes_on ? *release.last_attempt() : *release.last_good();
  return repair;
}

Findings guard_repair(const ReleaseFacts& facts, const Repair& repair, const Policy& policy) {
  Findings findings = guard_owner_of_repair(facts, repair);
  if (repair.strategy == Strategy::rollback && facts.move == Move::rollback &&
      !was_deployed(repair.to) && !is_removed(facts.release)) {
    findings.push_back(
        {.id = "helm-no-deployed",
         .message = "No revision was ever deployed, so there is none to roll back to."});
  }
  append(findings, guard_hooks(facts, repair, policy));
  append(findings, guard_downgrade(facts, policy));
  if (!repair.api_changes.empty() && changes_records(facts, repair)) {
    Finding& note = findings.emplace_back(removed_apis_finding(
        facts.id(), io::join({repair.api_changes.begin(), repair.api_changes.end()}, "\n")));
    note.severity = Severity::note;
    note.fix = {};
  }
  return findings;
}

} // namespace reconcile
