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

} // namespace

Leases::~Leases() {
  for (const auto& [id, heartbeat] : heartbeats_) {
    try {
      if (heartbeat) give_back(LeaseId::of(id), heartbeat->stop());
    } catch (const std::exception& error) {
      services_.progress.trace(error.what()); // It lapses by itself.
    }
  }
}

bool Leases::try_take(const ReleaseId& id) {
  if (heartbeats_.contains(id)) return true;
  Api& api = services_.cluster.api;
  if (find_lease(api, id).second.is_held_by_another(api.now())) return false;
  std::unique_ptr<Heartbeat> heartbeat;
  // With only some of the rights, a Lease could be taken and then not be renewed.
  if (!services_.policy.is_as_helm ||
      PermissionCheck(services_.cluster).denied_for_lease(id).empty()) {
    heartbeat = std::make_unique<Heartbeat>(api, LeaseId::of(id), our_identity());
    if (!heartbeat->take()) return false;
    heartbeat->start();
  }
  heartbeats_[id] = std::move(heartbeat);
  return true;
}

void Leases::take(const ReleaseId& id) {
  if (try_take(id)) return;
  const Lease lease = find_lease(services_.cluster.api, id).second;
  throw io::Error(io::Fault::busy,
                  fmt::format("another helm-reconcile is changing {}: {}", id.text(),
                              lease.holder.empty() ? "it has just finished" : lease.holder_text()),
                  "Run the command again when it has finished.");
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

void Leases::give_back(const LeaseId& id, Api& api) const {
  change_lease(api, id, [&](Lease& lease) {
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
