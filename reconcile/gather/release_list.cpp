#include "reconcile/gather/release_list.hpp"

#include <map>

#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {
namespace {

std::map<ReleaseId, ListedRelease> list_deployed(History history, const std::string& ns,
                                                 const Policy& policy) {
  std::map<ReleaseId, ListedRelease> listed;
  history.for_each_deployed(ns, [&](const Release& release) {
    if (health_of(release).state == ReleaseState::current)
      listed[release.id] = describe_for_list(release, {owner_in(release)}, policy);
  });
  return listed;
}

} // namespace

ListedRelease describe_for_list(const Release& release, const Controllers& controllers,
                                const Policy& policy) {
  const Revision& newest = *release.newest();
  const HistoryHealth condition = health_of(release, controllers.owner);
  ListedRelease listed{
      .summary = {.id = release.id,
                  .assessment = {condition.state, condition.reason},
                  .revision = newest.number,
                  .status = newest.status,
                  .age = release.age(),
                  .deployed = release.deployed() == nullptr ? "" : release.deployed()->version,
                  .owner = controllers.owner},
      .chart = newest.chart,
      .version = newest.version,
      .is_stuck = condition.is_stuck(),
      .since = newest.since()};
  if (condition.state == ReleaseState::pending || condition.state == ReleaseState::uninstalling)
    listed.writer = judge_writer(release, controllers, policy);
  const bool must_wait = listed.writer && listed.writer->state == WriterVerdict::State::alive;
  if (listed.is_stuck && !must_wait) {
    listed.next = best_way_out(release, controllers.owner)
                      .value_or(own_command({"doctor", "--namespace", release.id.ns}));
  }
  return listed;
}

std::vector<ListedRelease> list_releases(ClusterReader& reader, History& history,
                                         const std::string& ns, const Policy& policy,
                                         std::size_t connections) {
  // Most releases are at rest, and their deployed record says all. The two lists take about the
  // same time, so they can be read side by side.
  History::Summaries summaries;
  std::map<ReleaseId, ListedRelease> at_rest;
  read_side_by_side(reader, connections, [&](ClusterReader& own, std::size_t lane) {
    if (lane == 0) summaries = history.summarise(ns, "");
    if (lane == connections - 1)
      at_rest = list_deployed(History(own, history.storage()), ns, policy);
  });

  std::vector<ListedRelease> listed;
  ControllerReader controllers(reader);
  for (const auto& [id, revisions] : summaries) {
    if (!is_release_name(id.name)) continue;
    const auto found = at_rest.find(id);
    if (found != at_rest.end() && found->second.summary.revision == revisions.back().number) {
      listed.push_back(std::move(found->second));
      continue;
    }
    const Release release = history.read(id, revisions);
    if (release.newest() == nullptr) continue; // It was deleted just now.
    const bool is_stuck = health_of(release).is_stuck();
    listed.push_back(describe_for_list(
        release, is_stuck ? controllers.read(release) : Controllers{owner_in(release)}, policy));
  }
  return listed;
}

} // namespace reconcile
