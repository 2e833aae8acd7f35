#include "reconcile/plan/health.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/model/manifest.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/values.hpp"

namespace reconcile {
namespace {

HistoryHealth unreadable(const Revision& revision) {
  return {revision.is_too_large ? ReleaseState::too_large : ReleaseState::corrupt,
          fmt::format("revision {} cannot be read: {}", revision.number, revision.damage),
          !revision.is_too_large};
}

std::vector<Strategy> ways_past_attempt(const Release& release, const Owner& owner) {
  using enum Strategy;
  if (release.has_objects_elsewhere()) return {unlock};
  if (has_unfinished_rollback(release)) return {finish, rollback};
  const bool may_go_back =
      release.is_from_listing ? release.newest()->number > 1 : release.was_ever_deployed();
  if (may_go_back) return {rollback};
  if (owner.kind != Owner::Kind::none) return {finish};
  // Only a new install can run them.
  const bool has_install_hooks =
      !parse_manifest(release.last_attempt()->hooks_text(), "").hook_objects_at("install").empty();
  return has_install_hooks ? std::vector{forget} : std::vector{finish, forget};
}

// Helm can upgrade over a failed revision, so that alone is no reason.
bool needs_repair(const Release& release, const Owner& owner) {
  const Revision& newest = *release.newest();
  return is_pending(newest.status) || release.deployed() == nullptr || is_rollback(newest) ||
         is_working_copy(newest) || owner.minds_failed_release() ||
         !values_lost_by_rancher(release).empty() ||
         (owner.bundle && is_field_conflict(owner.bundle->problem));
}

HistoryHealth after_attempt(const Release& release, const Owner& owner, std::string reason) {
  const bool pending = is_pending(release.newest()->status);
  HistoryHealth condition{pending ? ReleaseState::pending : ReleaseState::failed, std::move(reason),
                          pending};
  if (!release.last_good()->damage.empty()) return condition;
  condition.ways_out = ways_past_attempt(release, owner);
  if (release.has_objects_elsewhere()) {
    if (pending) condition.by_default = Strategy::unlock;
  } else if (needs_repair(release, owner)) {
    condition.by_default = release.was_ever_deployed() ? Strategy::rollback : Strategy::finish;
  }
  return condition;
}

} // namespace

HistoryHealth health_of(const Release& release, const Owner& owner) {
  const Revision* newest = release.newest();
  if (newest == nullptr || (newest->number == 0 && newest->status == RevisionStatus::uninstalled))
    return {ReleaseState::missing, "there is no such release"};
  if (!newest->damage.empty()) return unreadable(*newest);
  const std::string reason = fmt::format("revision {} ({}) is {}", newest->number, newest->version,
                                         name_of(newest->status));
  switch (newest->status) {
    case RevisionStatus::deployed: return {ReleaseState::current, reason};
    case RevisionStatus::pending_install:
    case RevisionStatus::pending_upgrade:
    case RevisionStatus::pending_rollback:
    case RevisionStatus::failed:
    case RevisionStatus::superseded: return after_attempt(release, owner, reason);
    case RevisionStatus::uninstalling:
      return {ReleaseState::uninstalling, reason, true, {Strategy::uninstall, Strategy::rollback}};
    case RevisionStatus::uninstalled:
      return {ReleaseState::missing, reason, false, {Strategy::rollback, Strategy::forget}};
    case RevisionStatus::unknown: break;
  }
  return {ReleaseState::corrupt, fmt::format("revision {} has no known status", newest->number),
          true};
}

std::string why_unfit(Strategy strategy, const Release& release) {
  const bool is_uninstalling = release.newest()->status == RevisionStatus::uninstalling;
  if (strategy == Strategy::uninstall && !is_uninstalling)
    return "`uninstall` only finishes an uninstall that Helm has begun.";
  if (strategy == Strategy::forget && (is_uninstalling || release.was_ever_deployed()))
    return "`forget` is only for a release that was never deployed, or is uninstalled.";
  return {};
}

bool is_removed(const Release& release) {
  const RevisionStatus status = release.newest()->status;
  return status == RevisionStatus::uninstalling || status == RevisionStatus::uninstalled;
}

std::string unfinished_action(const Release& release, const Revision& revision) {
  // A `finish` that has failed leaves a rollback to the attempt.
  const auto origin = std::ranges::find_if(release.revisions, [&](const Revision& each) {
    return !is_working_copy(each) && !was_deployed(each) && have_same_content(each, revision);
  });
  const Revision& first =
      is_rollback(revision) && origin != release.revisions.end() ? *origin : revision;
  if (first.number == 1 || first.status == RevisionStatus::pending_install || is_removed(release))
    return "install";
  return is_rollback(first) ? "rollback" : "upgrade";
}

bool has_unfinished_rollback(const Release& release) {
  const Revision& attempt = *release.last_attempt();
  return !was_deployed(attempt) && release.was_ever_deployed() &&
         unfinished_action(release, attempt) == "rollback" &&
         !have_same_content(attempt, *release.last_good());
}

} // namespace reconcile
