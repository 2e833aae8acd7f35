#include "reconcile/gather/queue.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/gateway/keeper.hpp"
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

// While the result lives, the Lease and the history are read side by side.
std::shared_ptr<void> begin_look(const ReleaseId& id, Cluster& cluster) {
  auto look = cluster.api.read_once();
  cluster.api.read_ahead(LeaseId::of(id).path());
  cluster.history.read_ahead(id);
  return look;
}

Release read_after_dead_run(const ReleaseId& id, const Lease& lease, std::shared_ptr<void> look,
                            const Services& services) {
  if (!lease.holder.empty()) look.reset(); // This is a wait, in which the holder may still write.
  outwait({{LeaseId::of(id), lease}}, services);
  return services.cluster.history.read(id);
}

} // namespace

void outwait_dead_runs(const std::vector<ReleaseId>& ids, const Services& services) {
  std::map<LeaseId, Lease> leases;
  for (const auto& id : ids) leases[LeaseId::of(id)] = find_lease(services.cluster.api, id);
  outwait(std::move(leases), services);
}

Release read_without_waiting(const ReleaseId& id, const Services& services) {
  Cluster& cluster = services.cluster;
  auto look = begin_look(id, cluster);
  const Lease lease = find_lease(cluster.api, id);
  return read_after_dead_run(id, lease, std::move(look), services);
}

void Queue::join() {
  if (ticket_ || !may_queue_) return;
  Api& api = services_.cluster.api;
  try {
    if (api.now() == io::Time()) api.kubernetes_version(); // For its clock.
    ticket_.emplace(api, id_);
  } catch (const io::Error& error) {
    // The plan says what a missing right or a missing namespace means.
    if (error.fault() != io::Fault::access && error.fault() != io::Fault::not_found) throw;
  }
}

Release Queue::await_turn() {
  for (;;) {
    std::shared_ptr<void> look = begin_look(id_, services_.cluster);
    const std::size_t ahead = count_runs_ahead();
    if (ahead < std::exchange(runs_ahead_, ahead)) deadline_.note_progress(waiting_.elapsed());
    if (ahead > 0) join();
    std::string reason = who_is_writing(std::move(look));
    if (reason.empty() && ahead == 0) return std::move(release_);
    if (reason.empty()) reason = "an earlier run goes first";
    if (ahead > 0) reason += fmt::format("; this run is number {} in the queue", ahead + 1);
    if (pause(reason, 1s)) continue;
    throw io::Error(
        io::Fault::busy,
        fmt::format("{} is still busy after {}: {}", id_.text(), io::format_age(deadline_.end()),
                    reason),
        "Try again later, or give a longer --queue-timeout. If you are sure that a plain "
        "Helm has stopped, add --stale-after 0s. " +
            std::string(live_helm_warning));
  }
}

bool Queue::pause(const std::string& reason) { return !has_lost_place_ && pause(reason, 10s); }

bool Queue::pause(const std::string& reason, io::Duration longest) {
  const io::Duration left = deadline_.end() - waiting_.elapsed();
  if (left <= 0s) return false;
  join();
  if (std::exchange(last_reason_, reason) != reason)
    services_.progress.say(fmt::format("{}: waiting: {}", id_.name, reason));
  io::pause_for(std::min(left, std::clamp<io::Duration>(waiting_.elapsed() / 10, 200ms, longest)));
  return true;
}

std::size_t Queue::count_runs_ahead() {
  std::vector<Ticket> tickets;
  may_queue_ =
      may_queue_ && !try_reading([&] { tickets = read_tickets(services_.cluster.api, id_); });
  if (!may_queue_) return 0;
  const auto own = std::ranges::find(tickets, ticket_ ? ticket_->name() : "", &Ticket::name);
  if (ticket_ && own == tickets.end()) {
    has_lost_place_ = true;
    throw io::Error(io::Fault::busy, "this run has lost its place in the queue for " + id_.text(),
                    "It was stopped or cut off for a while, so a later run may have deployed. Run "
                    "it again only if it has the newest version.");
  }
  return static_cast<std::size_t>(
      std::count_if(tickets.begin(), own, [&](const Ticket& each) { return !has_died(each); }));
}

// Removes the ticket of a run that has died.
bool Queue::has_died(const Ticket& ticket) {
  Api& api = services_.cluster.api;
  Sighting& last = sightings_[ticket.name];
  if (last.resource_version != ticket.resource_version) last = {ticket.resource_version};
  const bool is_silent = api.now() >= ticket.lapses && last.unchanged.elapsed() >= time_to_renew;
  if (!is_silent && api.now() - ticket.lapses < longest_keeper_pause) return false;
  try_reading([&] { remove_ticket(api, id_, ticket); });
  return true;
}

std::string Queue::who_is_writing(std::shared_ptr<void> look) {
  Api& api = services_.cluster.api;
  const Lease lease = find_lease(api, id_);
  // Now the address is known to be right.
  api.wait_out_outages(services_.policy.longest_outage());
  // A Lease that we have watched until it lapsed has had its time.
  const bool was_watched = std::exchange(last_lease_, lease) == lease;
  if (lease.is_held_by_another(api.now()))
    return "another helm-reconcile holds it: " + lease.holder_text();
  release_ = read_after_dead_run(id_, was_watched ? Lease() : lease, std::move(look), services_);
  const bool is_unfinished = release_.newest() != nullptr && is_pending(release_.newest()->status);
  return is_unfinished ? who_left_it_pending(release_) : "";
}

std::string Queue::who_left_it_pending(const Release& release) {
  const WriterVerdict writer = judge_writer(
      release, ControllerReader(services_.cluster.api).read(release), services_.policy);
  if (writer.is_gone()) return {};
  const Revision& newest = *release.newest();
  if (writer.time_left &&
      std::exchange(announced_for_, newest.resource_version) != newest.resource_version)
    deadline_.note_announced(waiting_.elapsed() + *writer.time_left);
  return fmt::format("revision {} has been {} since {} UTC, and {}", newest.number,
                     name_of(newest.status),
                     io::format_time(newest.since().value_or(release.seen_at)).substr(11, 8),
                     writer.state == WriterVerdict::State::alive ? writer.reason
                                                                 : "its Helm may still be running");
}

} // namespace reconcile
