#include "reconcile/plan/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration helms_default_timeout = 5min;
constexpr io::Duration loop_window = 2min;
constexpr io::Duration agents_turn = 1min;
// A node's clock may differ from the API server's.
constexpr std::chrono::seconds clock_margin = 2s;

bool is_ours(const Revision& revision) {
  return Mark::on(revision.number, revision.labels) || is_working_copy(revision) ||
         was_failed_by_us(revision);
}

// Fleet's agent retries without end, and may keep only the last two records.
bool revisions_keep_appearing(const Release& release, const Owner& owner) {
  const auto is_recent_try = [&](const Revision& each) {
    return each.status != RevisionStatus::deployed && !is_ours(each) && each.created &&
           release.seen_at - *each.created < loop_window;
  };
  const auto recent = std::ranges::count_if(release.revisions, is_recent_try);
  if (owner.kind != Owner::Kind::fleet) return recent >= 5 && is_pending(release.newest()->status);
  // With a history of two, only the gap in the numbers shows the attempts between.
  const auto gap = release.newest()->number - release.revisions.front().number;
  return gap >= 3 &&
         (recent >= 2 || (is_recent_try(*release.newest()) && release.revisions.size() == 2));
}

// Whether the unfinished revision is the work of the last Helm that was run under the Lease.
bool is_written_under(const Lease& lease, const Release& release) {
  const Revision& newest = *release.newest();
  if (!lease.helm || lease.helm->release != release.id.text() || newest.since() > lease.helm->until)
    return false;
  const int number = lease.helm->revision;
  const bool is_marked = Mark::on(number, newest.labels).has_value();
  // With --atomic, a failed upgrade is followed by a rollback.
  if (newest.number == number + 1) return newest.status == RevisionStatus::pending_rollback;
  return newest.number == number &&
         (is_marked || newest.status == RevisionStatus::pending_rollback ||
          newest.status == RevisionStatus::uninstalling);
}

std::string why_alive(const Release& release, const Controllers& controllers) {
  if (const Lease& lease = controllers.lease; lease.is_held_by_another(release.seen_at))
    return "another helm-reconcile holds its Lease: " + lease.holder_text();
  if (const auto pods = running_on(release.id, controllers.operations); !pods.empty())
    return "Rancher may be running Helm on it, in pod " + pods.back();
  if (auto reason = why_owner_is_at_work(controllers, release.seen_at); !reason.empty())
    return reason;
  return revisions_keep_appearing(release, controllers.owner) ? "new revisions keep appearing" : "";
}

// A person may have started a rollback or an uninstall, whichever controller manages the release.
bool may_be_from_controller(const Revision& revision) {
  return revision.status != RevisionStatus::pending_rollback &&
         revision.status != RevisionStatus::uninstalling && !is_ours(revision);
}

std::string why_dead(const Release& release, const Controllers& controllers) {
  const Revision& newest = *release.newest();
  if (const Lease& lease = controllers.lease;
      lease.helm && is_written_under(lease, release) && release.seen_at >= lease.helm->until)
    return "helm-reconcile ran it, and that run has ended";
  if (newest.status == RevisionStatus::uninstalling) {
    if (was_failed_by_us(newest)) return "an earlier run saw it fail";
    return controllers.hook.has_failed ? "its delete hook has failed" : "";
  }
  if (is_working_copy(newest)) return "it is a working copy that an earlier run has made";
  if (!controllers.is_complete || !newest.created || !may_be_from_controller(newest)) return {};
  const io::Time created = *newest.created;
  for (const auto& operation : controllers.operations) {
    if (operation.release.name == release.id.name &&
        chartcache::same_version(operation.version, newest.version) && operation.began <= created &&
        operation.ended >= created)
      return "Rancher ran it in pod " + operation.pod + ", where it has ended";
  }
  const FleetAgent& agent = controllers.agent;
  if (!agent.starts.empty() && std::ranges::min(agent.starts) > created + clock_margin)
    return "it ran in Fleet's agent, which has restarted since";
  // The agent reports only after its Helm has returned.
  return agent.last_error > created + clock_margin
             ? "it ran in Fleet's agent, which has reported an error since"
             : "";
}

// The time since Helm last did something. A hook that still runs counts as activity, unless we know
// how long Helm waits for it.
std::optional<io::Duration> time_since_last_activity(const Release& release,
                                                     const Controllers& controllers) {
  const Revision& newest = *release.newest();
  if (!newest.created) return std::nullopt;
  if (!controllers.hook.running.empty() && !controllers.owner.timeout) return 0s;
  const io::Time last =
      std::max({newest.created, newest.written, controllers.hook.ended}).value_or(*newest.created);
  return std::max(io::Duration(release.seen_at - last), io::Duration::zero());
}

// Helm's timeout runs for the hooks before, for the wait, and for the hooks after.
io::Duration longest_run(const Release& release, const Owner& owner, const Policy& policy) {
  const io::Duration anyones =
      std::max({helms_default_timeout, policy.timeout, owner.timeout.value_or(0s)});
  return (3 *
          (may_be_from_controller(*release.newest()) ? owner.timeout.value_or(anyones) : anyones)) +
         1min;
}

io::Duration rounded_up(io::Duration left) {
  if (left <= 0s) return 0s;
  return left > 2min ? io::Duration(std::chrono::ceil<std::chrono::minutes>(left))
                     : std::chrono::ceil<std::chrono::seconds>(left);
}

} // namespace

std::string why_owner_is_at_work(const Controllers& controllers, io::Time now) {
  const Owner& owner = controllers.owner;
  if (owner.job.state == HelmJob::State::running)
    return fmt::format("the Job {}/{} is running Helm", owner.ns, owner.job.name);
  const FleetAgent& agent = controllers.agent;
  const bool has_its_turn = std::ranges::any_of(agent.starts, [&](io::Time start) {
    return start != io::Time::max() && start > now - agents_turn && !(agent.last_error >= start);
  });
  return agent.will_recover && has_its_turn
             ? "Fleet's agent has just started, and rolls a pending release back by itself"
             : "";
}

namespace {

WriterVerdict judge_signs(const Release& release, const Controllers& controllers,
                          const Policy& policy) {
  using enum WriterVerdict::State;
  if (release.newest() == nullptr) return {};
  if (auto reason = why_alive(release, controllers); !reason.empty())
    return {alive, std::move(reason)};
  if (auto reason = why_dead(release, controllers); !reason.empty())
    return {dead, std::move(reason)};
  const auto age = time_since_last_activity(release, controllers);
  if (!age) return {unknown, "its age is not known"};
  const io::Duration limit =
      policy.stale_after.value_or(longest_run(release, controllers.owner, policy));
  if (!controllers.hook.running.empty() && !policy.stale_after && !controllers.owner.timeout)
    return {unknown,
            fmt::format("its hook {} has not ended", Mask(release)(controllers.hook.running)),
            limit};
  return {unknown,
          policy.stale_after ? "--stale-after is " + io::format_duration(limit)
                             : "nothing shows that it has stopped",
          rounded_up(limit - *age)};
}

} // namespace

WriterVerdict judge_writer(const Release& release, const Controllers& controllers,
                           const Policy& policy) {
  WriterVerdict verdict = judge_signs(release, controllers, policy);
  verdict.last_hook_has_succeeded = controllers.hook.has_succeeded;
  return verdict;
}

} // namespace reconcile
