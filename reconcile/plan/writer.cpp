#include "reconcile/plan/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/helm/mark.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration helms_default_timeout = 5min;
constexpr io::Duration loop_window = 2min;

bool is_ours(const Revision& revision) {
  return Mark::on(revision.number, revision.labels) || is_working_copy(revision) ||
         was_failed_by_us(revision);
}

// Fleet's agent retries without end, and may keep only the last two records.
bool revisions_keep_appearing(const Release& release, const Owner& owner) {
  const auto is_recent_try = [&](const Revision& each) {
    return each.status != Status::deployed && !is_ours(each) && each.created &&
           release.seen_at - *each.created < loop_window;
  };
  const auto recent = std::ranges::count_if(release.revisions, is_recent_try);
  if (owner.kind != Owner::Kind::fleet) return recent >= 5 && is_pending(release.newest()->status);
  return recent >= 2 && release.newest()->number - release.revisions.front().number >= 3;
}

std::string why_alive(const Release& release, const Controllers& controllers) {
  if (const auto pods = running_on(release.id, controllers.operations); !pods.empty())
    return "Rancher may be running Helm on it, in pod " + pods.back();
  if (!controllers.active_job.empty()) return "the Job " + controllers.active_job + " is active";
  return revisions_keep_appearing(release, controllers.owner) ? "new revisions keep appearing" : "";
}

// A person may have started a rollback, whoever owns the release.
bool may_be_owners(const Revision& revision) {
  return revision.status != Status::pending_rollback && !is_ours(revision);
}

std::string why_dead(const Release& release, const Controllers& controllers) {
  const Revision& newest = *release.newest();
  if (is_working_copy(newest)) return "it is a working copy that an earlier run has made";
  if (!controllers.is_complete || !newest.created || !may_be_owners(newest)) return {};
  const io::Time created = *newest.created;
  for (const auto& operation : controllers.operations) {
    if (operation.release.name == release.id.name &&
        chartcache::same_version(operation.version, newest.version) && operation.began <= created &&
        operation.ended >= created)
      return "Rancher ran it in pod " + operation.pod + ", where it has ended";
  }
  const auto& starts = controllers.agent_starts;
  const bool all_are_newer = !starts.empty() && std::ranges::min(starts) > created;
  return all_are_newer ? "it ran in Fleet's agent, which has restarted since" : "";
}

// Helm's timeout runs for the hooks before, for the wait, and for the hooks after.
io::Duration longest_run(const Release& release, const Owner& owner, const Policy& policy) {
  const io::Duration anyones =
      std::max({helms_default_timeout, policy.timeout, owner.timeout.value_or(0s)});
  return (3 * (may_be_owners(*release.newest()) ? owner.timeout.value_or(anyones) : anyones)) +
         1min;
}

io::Duration rounded_up(io::Duration left) {
  if (left <= 0s) return 0s;
  return left > 2min ? io::Duration(std::chrono::ceil<std::chrono::minutes>(left))
                     : std::chrono::ceil<std::chrono::seconds>(left);
}

} // namespace

WriterVerdict judge_writer(const Release& release, const Controllers& controllers,
                           const Policy& policy) {
  using enum WriterVerdict::State;
  if (release.newest() == nullptr) return {};
  if (auto reason = why_alive(release, controllers); !reason.empty())
    return {alive, std::move(reason)};
  if (auto reason = why_dead(release, controllers); !reason.empty())
    return {dead, std::move(reason)};
  const auto age = release.age();
  if (!age) return {unknown, "its age is not known"};
  const io::Duration limit =
      policy.stale_after.value_or(longest_run(release, controllers.owner, policy));
  return {unknown,
          fmt::format(
              fmt::runtime(
                  policy.stale_after
                      ? "--stale-after is {}"
                      : "it leaves no sign of life, and can take {} (three timeouts and a minute)"),
              io::format_duration(limit)),
          rounded_up(limit - *age)};
}

} // namespace reconcile
