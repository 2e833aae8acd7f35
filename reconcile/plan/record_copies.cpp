#include "reconcile/plan/record_copies.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

#include "reconcile/model/manifest_writer.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

// Of the newest record that stays when the copies are put away.
int last_kept_revision(const Release& release) {
  const auto is_open = [](const Revision& each) { return each.copy == CopyState::open; };
  const auto found =
      std::find_if_not(release.revisions.rbegin(), release.revisions.rend(), is_open);
  return found == release.revisions.rend() ? release.newest()->number : found->number;
}

Step stored_again(const Revision& revision, int number) {
  const bool is_deployed = revision.status == RevisionStatus::deployed;
  return {
      Action::copy_record,
      fmt::format("Store revision {} again, with APIs that the cluster serves", revision.number),
      revision.number,
      {},
      {number, is_deployed ? RevisionStatus::deployed : RevisionStatus::failed, revision.manifest,
       fmt::format("Revision {} with served APIs, {}", revision.number,
                   is_deployed ? "rewritten by helm-reconcile" : failed_by_us),
       CopyState::none, revision.hooks}};
}

// Makes it a true copy of the last good revision. A bare `helm rollback` then goes to that.
Step close_copy(int number, const Release& release) {
  const Revision& good = *release.last_good();
  return {.action = Action::close_copy,
          .description = fmt::format("Make the working copy {} a true copy of revision {}", number,
                                     good.number),
          .revision = good.number,
          .copy = {number, was_deployed(good) ? RevisionStatus::superseded : RevisionStatus::failed,
                   good.manifest,
                   fmt::format("Copy of revision {}, made by helm-reconcile", good.number),
                   CopyState::closed, good.hooks}};
}

} // namespace

ShownHistory history_to_show(const ReleaseFacts& facts, const Inspection& inspection,
                             const Policy& policy) {
  if (facts.change.installs) return {}; // An install compares with no manifest.
  const Release real = facts.release.without_copies();
  const auto is_rewritten = [&](const Revision& revision) {
    return facts.change.apis.rewritten.contains(revision.number);
  };
  const Revision& base = compared_by_helm(real, facts.change.verb);
  // Helm takes a closed copy that has become the newest record.
  const int taken = facts.upgrades() && real.deployed() != nullptr
                        ? base.number
                        : last_kept_revision(facts.release);
  const Objects compared = objects_to_compare(facts, inspection, policy);
  ShownHistory shown;
  if (compared != inspection.objects_of(base) || is_rewritten(base) || taken != base.number) {
    shown.compared = {taken, with_objects(base.manifest, compared, facts.id().ns)};
    if (taken == base.number) shown.compared.hooks = base.hooks;
  }
  if (const Revision* to = facts.rollback_to();
      to != nullptr && (is_rewritten(*to) || !facts.grown_claims.empty()))
    shown.goal = {to->number, to->manifest, to->hooks};
  return shown;
}

Steps put_away_copies(const Release& release) {
  Steps steps;
  for (const int number : std::views::reverse(release.open_copies)) {
    steps.push_back(number <= last_kept_revision(release)
                        ? close_copy(number, release)
                        : Step{Action::remove_copy,
                               fmt::format("Delete the unused working copy {}", number), number});
  }
  return steps;
}

int next_revision(const Release& release) { return last_kept_revision(release) + 1; }

Steps rewrite_base(const Release& release, const ServedApis& apis) {
  const Release real = release.without_copies();
  const Revision& base = *real.base();
  if (!apis.rewritten.contains(base.number)) return {};
  const int new_base = next_revision(release);
  if (base.status != RevisionStatus::deployed) return {stored_again(base, new_base)};
  // The next upgrade must still see what the attempts since then have left in the cluster.
  Steps steps;
  int next = new_base + 1;
  for (const auto& attempt : real.revisions) {
    if (attempt.number > base.number && attempt.damage.empty())
      steps.push_back(stored_again(attempt, next++));
  }
  // It hides the attempts below it, so it is written only when their copies stand above it.
  steps.push_back(stored_again(base, new_base));
  // In this order, a kill in between leaves two deployed revisions, and never none.
  steps.push_back({Action::mark_superseded,
                   fmt::format("Mark revision {} as superseded", base.number), base.number});
  return steps;
}

} // namespace reconcile
