#include "reconcile/plan/undo.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "chartcache/io/text.hpp"

namespace reconcile {
namespace {

// An undo that failed or was cut short made a copy of the goal, and is ours to finish.
bool is_unfinished_undo(const Revision& revision, const Revision& goal) {
  return revision.status != Status::deployed && revision.version == goal.version &&
         revision.manifest == goal.manifest && revision.values == goal.values;
}

} // namespace

std::vector<MarkedRelease> last_applied(const std::map<ReleaseId, std::vector<Revision>>& marked) {
  std::vector<MarkedRelease> upgrades;
  for (const auto& [id, revisions] : marked) {
    for (const auto& revision : revisions) {
      const auto mark = Mark::on(revision.number, revision.labels);
      if (mark) upgrades.push_back({id, *mark, revision.created.value_or(io::Time())});
    }
  }
  std::ranges::sort(upgrades, std::greater(), [](const MarkedRelease& upgrade) {
    return std::tie(upgrade.when, upgrade.mark.position, upgrade.mark.revision);
  });

  std::vector<MarkedRelease> last;
  std::set<ReleaseId> seen;
  for (const auto& upgrade : upgrades) {
    if (upgrade.mark.target_set != upgrades.front().mark.target_set) continue;
    if (seen.insert(upgrade.id).second) last.push_back(upgrade);
  }
  return last;
}

std::optional<Finding> reason_to_skip(const Mark& mark, const Release& release,
                                      const std::optional<Revision>& previous) {
  const auto skip = [&](const std::string& message) {
    return Finding{.id = "undo-skipped",
                   .severity = Severity::warning,
                   .subject = release.id.text(),
                   .message = message,
                   .fix = fmt::format("See what there is to go back to:\n  helm history {} -n {}",
                                      io::shell_quote(release.id.name), release.id.ns)};
  };
  if (mark.previous == 0) return skip("No revision was deployed before the upgrade.");
  const Revision* newest = release.newest();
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
