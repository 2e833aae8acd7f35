#include "reconcile/gather/release_list.hpp"

#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/condition.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {

ListedRelease describe_for_list(const Release& release, const Controllers& controllers,
                                const Policy& policy) {
  const Revision& newest = *release.newest();
  const Condition condition = condition_of(release, controllers.owner);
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
  if (condition.state == State::pending || condition.state == State::uninstalling)
    listed.writer = judge_writer(release, controllers, policy);
  const bool must_wait = listed.writer && listed.writer->state == WriterVerdict::State::alive;
  if (listed.is_stuck && !must_wait) {
    listed.next = best_way_out(release, controllers.owner)
                      .value_or(own_command({"doctor", "--namespace", release.id.ns}));
  }
  return listed;
}

std::vector<ListedRelease> list_releases(ClusterReader& reader, History& history,
                                         const std::string& ns, const Policy& policy) {
  std::vector<ListedRelease> listed;
  ControllerReader controllers(reader);
  history.for_each(ns, [&](const Release& release) {
    if (release.newest() == nullptr) return; // It was deleted just now.
    // A release at rest costs no further request.
    const bool is_stuck = condition_of(release).is_stuck();
    listed.push_back(describe_for_list(
        release, is_stuck ? controllers.read(release) : Controllers{owner_in(release)}, policy));
  });
  return listed;
}

} // namespace reconcile
