#include "reconcile/gather/queue.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/helm/keeper.hpp"
#include "reconcile/kube/lease.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// After an outage every Lease has lapsed, and a holder that lives needs a moment to renew it.
constexpr io::Duration time_to_renew = 3s;
constexpr io::Duration lease_poll_interval = 250ms;

bool may_be_of_dead_run(const Lease& lease, io::Time now) {
  return !lease.holder.empty() && lease.holder != our_identity() &&
         lease.lapses - now <= lease_duration && now - lease.lapses < longest_keeper_pause;
}

void outwait(std::map<LeaseId, Lease> leases, const Services& services) {
  Api& api = services.cluster.api;
  std::erase_if(leases,
                [&](const auto& each) { return !may_be_of_dead_run(each.second, api.now()); });
  bool is_told = false;
  for (const io::Stopwatch watching; !leases.empty();) {
    io::pause_for(lease_poll_interval);
    std::erase_if(leases, [&](const auto& each) {
      return read_lease(api, each.first) != each.second ||
             (!each.second.is_held(api.now()) && watching.elapsed() >= time_to_renew);
    });
    if (!leases.empty() && watching.elapsed() >= time_to_renew && !std::exchange(is_told, true)) {
      services.progress.say(fmt::format("An earlier run has stopped. Its lock ends within {}.",
                                        io::format_duration(lease_duration)));
    }
  }
}

} // namespace

void outwait_dead_runs(const std::vector<ReleaseId>& ids, const Services& services) {
  std::map<LeaseId, Lease> leases;
  for (const auto& id : ids) leases.insert(find_lease(services.cluster.api, id));
  outwait(std::move(leases), services);
}

std::string Queue::await_turn() {
  std::string writer = who_is_writing();
  while (!writer.empty() && pause(writer, 2s)) writer = who_is_writing();
  return writer;
}

bool Queue::pause(const std::string& reason) { return pause(reason, 10s); }

bool Queue::pause(const std::string& reason, io::Duration longest) {
  const io::Duration left = services_.policy.queue_timeout - waiting_.elapsed();
  if (left <= 0s) return false;
  if (std::exchange(last_reason_, reason) != reason)
    services_.progress.say(fmt::format("{}: waiting: {}", id_.name, reason));
  io::pause_for(std::min(left, std::clamp<io::Duration>(waiting_.elapsed() / 10, 200ms, longest)));
  return true;
}

std::string Queue::who_is_writing() const {
  Api& api = services_.cluster.api;
  const auto [lease_id, lease] = find_lease(api, id_);
  api.wait_out_outages(
      services_.policy.longest_outage()); // Now that the address is known to be right.
  if (lease.is_held_by_another(api.now()))
    return "another helm-reconcile holds it: " + lease.holder_text();
  // The Lease that we have watched until it lapsed has had its time.
  if (!last_reason_.ends_with(lease.holder_text())) outwait({{lease_id, lease}}, services_);

  const Release release = services_.cluster.history.read(id_);
  if (release.newest() == nullptr || !is_pending(release.newest()->status)) return {};
  const WriterVerdict writer =
      judge_writer(release, ControllerReader(api).read(release), services_.policy);
  if (writer.is_gone()) return {};
  const Revision& newest = *release.newest();
  return fmt::format("revision {} has been {} since {} UTC, and {}", newest.number,
                     name_of(newest.status),
                     io::format_time(newest.since().value_or(release.seen_at)).substr(11, 8),
                     writer.state == WriterVerdict::State::alive ? writer.reason
                                                                 : "its Helm may still be running");
}

} // namespace reconcile
