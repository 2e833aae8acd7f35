#include "reconcile/apply/leases.hpp"

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/gather/permissions.hpp"

namespace reconcile {
namespace {

// Then the Lease is what tells the next run that this Helm is dead.
bool has_left_it_unfinished(const HelmRun& helm, History history) {
  const io::Strings parts = io::split(helm.release, '/');
  const ReleaseId id{parts.front(), parts.back()};
  if (!is_namespace_name(id.ns) || !is_release_name(id.name)) return false;
  const auto revisions = history.summarise(id.ns, "name=" + id.name)[id];
  return !revisions.empty() && (is_pending(revisions.back().status) ||
                                revisions.back().status == RevisionStatus::uninstalling);
}

io::Error held_by_another(const ReleaseId& id, const Lease& lease) {
  return {io::Fault::busy,
          fmt::format("another helm-reconcile is changing {}: {}", id.text(),
                      lease.holder.empty() ? "it has just finished" : lease.holder_text()),
          "Run the command again when it has finished."};
}

} // namespace

void Leases::ask_for(const ReleaseId& id) {
  if (heartbeats_.contains(id) || asked_.contains(id)) return;
  Cluster& cluster = services_.cluster;
  // With only some of the rights, a Lease could be taken and then not be renewed.
  if (services_.policy.is_as_helm && !denied_for_lease(id, cluster.rights).empty()) {
    heartbeats_[id] = nullptr;
    return;
  }
  const auto take = [](std::unique_ptr<Heartbeat> heartbeat) {
    if (!heartbeat->take()) return std::unique_ptr<Heartbeat>();
    heartbeat->start();
    return heartbeat;
  };
  asked_[id] =
      std::async(std::launch::async, take,
                 std::make_unique<Heartbeat>(cluster.api, LeaseId::of(id), our_identity()));
}

void Leases::await_answer(const ReleaseId& id) {
  auto asked = asked_.extract(id);
  if (!asked) return;
  auto heartbeat = asked.mapped().get();
  if (!heartbeat)
    throw held_by_another(asked.key(), find_lease(services_.cluster.api, asked.key()));
  heartbeats_[asked.key()] = std::move(heartbeat);
}

void Leases::take(const ReleaseId& id) {
  ask_for(id);
  await_answer(id);
  Cluster& cluster = services_.cluster;
  const LeaseId lease_id = LeaseId::of(id);
  if (heartbeats_.at(id) || !cluster.rights.allow({"get", lease_id.resource(), lease_id.name}))
    return;
  if (const Lease lease = read_lease(cluster.api, lease_id);
      lease.is_held_by_another(cluster.api.now()))
    throw held_by_another(id, lease);
}

void Leases::leave_to_keeper(const ReleaseId& id) const {
  if (const auto& heartbeat = heartbeats_.at(id)) heartbeat->stop();
}

void Leases::take_back(const ReleaseId& id) const {
  if (const auto& heartbeat = heartbeats_.at(id); heartbeat && !heartbeat->is_started())
    heartbeat->start();
}

void Leases::require_held(const ReleaseId& id) const {
  if (!heartbeats_.at(id)) return;
  const Heartbeat& heartbeat = *heartbeats_.at(id);
  for (const io::Stopwatch waiting; heartbeat.time_to_write() == io::Duration::zero();
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (heartbeat.is_lost()) {
      throw io::Error(io::Fault::busy,
                      fmt::format("the lock (Lease {}) was lost", id_for(id).text()),
                      "Another helm-reconcile may be running. Run the command again in a moment.");
    }
    if (waiting.elapsed() > services_.policy.request_timeout) io::throw_if_stop_requested();
    if (waiting.elapsed() > services_.policy.longest_outage()) {
      throw io::Error(io::Fault::connection,
                      fmt::format("the lock (Lease {}) could not be renewed for {}",
                                  id_for(id).text(), io::format_age(heartbeat.since_renewal())),
                      "Check the API server's health, and try again.");
    }
  }
}

void Leases::ignoring_errors(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::exception& error) {
    services_.progress.trace(error.what());
  }
}

// One that cannot be given back lapses by itself.
void Leases::give_back() {
  while (!asked_.empty()) ignoring_errors([&] { await_answer(asked_.begin()->first); });
  for (const auto& held : std::exchange(heartbeats_, {})) {
    if (held.second) ignoring_errors([&] { release(*held.second); });
  }
}

void Leases::release(Heartbeat& heartbeat) const {
  heartbeat.end_with([&](Lease& lease, Api& api) {
    const bool helm_may_run = lease.helm && api.now() < lease.helm->until;
    if (lease.holder != our_identity() || helm_may_run) return false;
    lease.holder.clear();
    if (lease.helm &&
        !has_left_it_unfinished(*lease.helm, History(api, services_.cluster.history.storage())))
      lease.helm.reset();
    return true;
  });
}

} // namespace reconcile
