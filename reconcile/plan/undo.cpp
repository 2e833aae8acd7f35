#include "reconcile/plan/undo.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "chartcache/base/text.hpp"
#include "reconcile/plan/state.hpp"

namespace reconcile {
namespace {

// An undo that failed or was cut short made a copy of the goal, and is ours to finish.
bool is_unfinished_undo(const Revision& revision, const Revision& goal) {
  return revision.status != RevisionStatus::deployed && revision.version == goal.version &&
         revision.manifest == goal.manifest && revision.values == goal.values;
}

// Where no revision is deployed, Helm supersedes a failed one. The next try's mark shows that.
bool was_retried(int number, const std::vector<Revision>& revisions) {
  return std::ranges::any_of(revisions, [&](const Revision& later) {
    const auto mark = Mark::on(later.number, later.labels);
    return mark && later.number > number && mark->previous < number;
  });
}

struct MarkedWork {
  MarkedRelease release;
  bool is_upgrade = false;
  bool has_succeeded = false;
};

// The newest first.
std::vector<MarkedWork> changes_in(const std::map<ReleaseId, std::vector<Revision>>& marked) {
  std::vector<MarkedWork> changes;
  for (const auto& [id, revisions] : marked) {
    for (const auto& revision : revisions) {
      if (const auto mark = Mark::on(revision.number, revision.labels)) {
        const bool worked = revision.status == RevisionStatus::deployed ||
                            (revision.status == RevisionStatus::superseded &&
                             !was_retried(revision.number, revisions));
        changes.push_back({{id, *mark, revision.created.value_or(io::Time())}, true, worked});
      }
      if (const auto repair = RepairMark::in(revision.labels)) {
        changes.push_back(
            {{id, {.target_set = repair->target_set, .run = repair->run}, repair->when}});
      }
    }
  }
  std::ranges::sort(changes, std::greater(), [](const MarkedWork& change) {
    const auto& [id, mark, when] = change.release;
    return std::tuple(when, mark.run, mark.position, mark.revision);
  });
  return changes;
}

} // namespace

LastRun last_run(const std::map<ReleaseId, std::vector<Revision>>& marked) {
  const std::vector<MarkedWork> changes = changes_in(marked);
  if (changes.empty()) return {};
  const MarkedRelease& newest = changes.front().release;
  LastRun last{.when = newest.when};
  std::set<ReleaseId> upgraded;
  for (const auto& change : changes) {
    const auto& [id, mark, when] = change.release;
    if (mark.target_set != newest.mark.target_set) {
      // Other work, such as a `repair`, may lie between two tries of one upgrade.
      if (last.upgrades.empty()) break;
      continue;
    }
    const bool is_newest_run =
        &change == &changes.front() || (mark.run != 0 && mark.run == newest.mark.run);
    // A release that had to be upgraded again was put back by someone, after that work was over.
    const bool ended_earlier_work = change.has_succeeded && (mark.is_last || upgraded.contains(id));
    if (!is_newest_run && ended_earlier_work) break;
    if (!change.is_upgrade) {
      last.only_repaired.insert(id);
    } else if (upgraded.insert(id).second) {
      last.upgrades.push_back(change.release);
    }
  }
  std::erase_if(last.only_repaired, [&](const ReleaseId& id) { return upgraded.contains(id); });
  return last;
}

Change undoing(const Release& release, const Revision& to) {
  const Revision& newest = *release.newest();
  return {.verb = can_build_on(release) && !is_back_at(newest, to) ? Verb::rollback : Verb::none,
          .goal = to,
          .finishes_our_work = Mark::on(newest.number, newest.labels).has_value(),
          .command = next_command({"undo"})};
}

Finding repair_is_not_undone(const ReleaseId& id) {
  return {.id = "undo-skipped",
          .severity = Severity::warning,
          .subject = id.text(),
          .message = "The last run only repaired this release. `undo` takes back upgrades, and "
                     "does not take back a repair.",
          .fix = {"See its revisions:", helm_command({"history", id.name, "-n", id.ns})}};
}

std::optional<Finding> reason_to_skip(const Mark& mark, const Release& release,
                                      const std::optional<Revision>& previous) {
  const auto skip = [&](const std::string& message) {
    return Finding{.id = "undo-skipped",
                   .severity = Severity::warning,
                   .subject = release.id.text(),
                   .message = message,
                   .fix = {"See what there is to go back to:",
                           helm_command({"history", release.id.name, "-n", release.id.ns})}};
  };
  if (mark.previous == 0) return skip("No revision was deployed before the upgrade.");
  const Revision* newest = release.last_attempt();
  if (newest == nullptr || !previous || !previous->damage.empty()) {
    return skip(
        fmt::format("Revision {}, from before the upgrade, is gone or unreadable.", mark.previous));
  }
  if (newest->number == mark.revision || is_unfinished_undo(*newest, *previous) ||
      is_back_at(*newest, *previous))
    return std::nullopt;
  return skip(fmt::format("Someone has changed it since: our upgrade was revision {}, and the "
                          "newest is {}. It is left as it is.",
                          mark.revision, newest->number));
}

} // namespace reconcile
