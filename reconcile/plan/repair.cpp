#include "reconcile/plan/repair.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/changes.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/migration.hpp"
#include "reconcile/plan/owners.hpp"

namespace reconcile {
namespace {

Findings guard_hooks(const ReleaseFacts& facts, const Repair& repair, const Policy& policy) {
  const Revision* to = facts.rollback_to();
  if (to == nullptr || was_deployed(*to) ||
      (repair.strategy != Strategy::finish && !is_removed(facts.release)))
    return {};
  const std::string action = unfinished_action(facts.release, *to);
  const io::Strings hooks = hooks_at(action, *to, facts.id());
  if (hooks.empty() || (action == "rollback" && facts.change.runs_hooks)) return {};
  const bool is_allowed = policy.skip_hooks || is_removed(facts.release);
  return {{.id = "hooks-skipped",
           .severity = is_allowed ? Severity::warning : Severity::blocker,
           .message = fmt::format("This does not run the chart's {} hooks. If Helm stopped before "
                                  "them, their work is not done.",
                                  action),
           .evidence = io::join(hooks, ", "),
           .fix = is_allowed ? Fix()
                             : Fix{"If they have run, or are not needed:",
                                   next_command({"repair", facts.id().text(), "--strategy",
                                                 "finish", "--skip-hooks"})}}};
}

Findings guard_strategy(const ReleaseFacts& facts, Strategy strategy) {
  const Release& release = facts.release;
  if (const std::string reason = why_unfit(strategy, release); !reason.empty())
    return {{.id = "wrong-strategy", .message = reason, .evidence = facts.assessment.reason}};
  if (strategy != Strategy::rollback || !facts.rolls_back() || is_removed(release)) return {};
  if (!release.was_ever_deployed()) {
    return {{.id = "helm-no-deployed",
             .message = "No revision was ever deployed, so there is none to roll back to."}};
  }
  if (!has_unfinished_rollback(release)) return {};
  return {
      {.id = "rollback-failed",
       .severity = Severity::warning,
       .message = fmt::format("Someone began a rollback to version {}. This plan does not complete "
                              "it: it deploys the revision that they wanted to replace.",
                              release.last_attempt()->version),
       .fix = {"To complete their rollback:",
               next_command({"repair", release.id.text(), "--strategy", "finish"})}}};
}

// An image of this attempt that a live workload has in place of the goal's, and that may have
// written newer data. Empty if there is none.
std::string image_in_use(const Revision& attempt, bool is_newer_chart,
                         const Inspection& inspection) {
  auto wanted = images_in(inspection.wanted.objects);
  for (const auto& entry : inspection.objects_of(attempt)) {
    const io::Value& live = inspection.live.object(entry.first);
    auto running = images_in({{entry.first, live}});
    for (const auto& [place, image] : images_in({entry})) {
      if (running[place] != image || wanted[place] == image) continue;
      // A tag that is no version is most often a mistake, unless its pods are ready.
      if (is_newer_chart || is_newer_image(image, wanted[place]).value_or(!unreadiness_of(live)))
        return image;
    }
  }
  return {};
}

Finding downgrade_finding(const ReleaseFacts& facts, const Revision& attempt, const Revision& to,
                          const std::string& evidence, const Policy& policy) {
  // Their makers support going back only by restoring a backup.
  const bool is_one_way =
      to.chart == "rancher" || to.chart == "harvester" || to.chart == "longhorn";
  const bool refuses = is_one_way && !policy.allow_downgrade;
  return {.id = "rollback-downgrades",
          .severity = refuses ? Severity::blocker : Severity::warning,
          .message =
              fmt::format("Revision {} ({}) has already been applied. After the rollback, the "
                          "older revision {} ({}) uses any data that the newer one has written.",
                          attempt.number, attempt.version, to.number, to.version),
          .evidence = io::printable_line(evidence),
          .fix = Fix(refuses ? "To go back anyway, add --allow-downgrade." : "") +
                 way_to_finish(facts.release, keeping_new_images)};
}

Findings guard_downgrade(const ReleaseFacts& facts, const Policy& policy) {
  const Revision* to = facts.rollback_to();
  if (to == nullptr || !facts.inspection) return {};
  const auto version = chartcache::Version::try_parse(to->version);
  for (const auto& attempt : facts.release.without_copies().revisions) {
    if (attempt.number <= to->number) continue;
    const bool is_newer =
        version && order_of(attempt, {.version = *version}) == chartcache::Order::newer;
    const bool is_newest = attempt.number == facts.release.newest()->number;
    const io::Strings hooks =
        finished_migrations(attempt, *to, is_newest && facts.writer.last_hook_has_succeeded);
    if (!hooks.empty())
      return {downgrade_finding(facts, attempt, *to,
                                "its hook has finished: " + io::join(hooks, ", "), policy)};
    if (const std::string image = image_in_use(attempt, is_newer, *facts.inspection);
        !image.empty())
      return {downgrade_finding(facts, attempt, *to, "its image is live: " + image, policy)};
  }
  return {};
}

void guard_repair(const Repair& repair, const ReleaseFacts& facts, const Policy& policy,
                  Findings& findings) {
  append(findings, guard_owner_of_repair(facts, repair.fleet_is_stuck));
  if (repair.strategy) append(findings, guard_strategy(facts, *repair.strategy));
  if (repair.strategy == Strategy::unlock) append(findings, warn_of_install_hooks(facts.release));
  append(findings, guard_hooks(facts, repair, policy));
  append(findings, guard_downgrade(facts, policy));
}

Verb verb_of_repair(const Repair& repair, const Release& release) {
  const ReleaseState state = health_of(release).state;
  const RevisionStatus status = release.newest()->status;
  if (state == ReleaseState::corrupt || state == ReleaseState::too_large ||
      status == RevisionStatus::deployed || !release.last_good()->damage.empty() ||
      (repair.strategy && !why_unfit(*repair.strategy, release).empty()))
    return Verb::none;
  switch (repair.strategy.value_or(Strategy::unlock)) {
    case Strategy::uninstall: return Verb::uninstall;
    case Strategy::forget: return Verb::forget;
    case Strategy::rollback:
    case Strategy::finish: return Verb::rollback;
    case Strategy::unlock: break;
  }
  const bool has_wrong_records =
      repair.apis.rewritten.contains(release.base()->number) || !release.open_copies.empty();
  return is_pending(status) || (state == ReleaseState::failed && has_wrong_records) ? Verb::unlock
                                                                                    : Verb::none;
}

} // namespace

std::optional<Strategy> strategy_for(const Repair& repair, const Release& release,
                                     const Owner& owner) {
  if (repair.strategy) return repair.strategy;
  const HistoryHealth condition = health_of(release, owner);
  // Helm cannot upgrade from a manifest with a removed API.
  if (!condition.by_default && condition.state == ReleaseState::failed &&
      repair.apis.rewritten.contains(release.base()->number))
    return Strategy::rollback;
  return condition.by_default;
}

Change repairing(Repair repair, const Release& release, const Owner& owner, const Policy& policy) {
  repair.strategy = strategy_for(repair, release, owner);
  Change change{.verb = verb_of_repair(repair, release),
                .goal = *release.last_good(),
                .apis = repair.apis,
                .clears_the_way = true,
                .asks_owner = !repair.fleet_is_stuck,
                // It changes no version, and may be what Rancher needs in order to start.
                .waits_for_rancher = false,
                .finishes_our_work =
                    is_rollback(*release.last_attempt()) && repair.strategy != Strategy::unlock,
                .target_set = "repair",
                .command = next_command({"repair", release.id.text()}),
                .guard = std::bind_front(guard_repair, repair)};
  if (repair.strategy == Strategy::finish) {
    change.goal = *release.last_attempt();
    // To finish an upgrade is no way back, so a hook that undoes a migration must not run.
    change.runs_hooks = has_unfinished_rollback(release) && !policy.skip_hooks;
  } else if (is_removed(release)) {
    // An uninstall overwrites the newest revision's status, whether that had succeeded or not.
    const bool goes_back = repair.strategy == Strategy::rollback && release.deployed() != nullptr;
    change.goal = goes_back ? *release.deployed() : *release.last_attempt();
    change.runs_hooks = repair.strategy != Strategy::uninstall || !policy.skip_hooks;
  }
  return change;
}

} // namespace reconcile
