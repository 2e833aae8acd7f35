#pragma once

#include <future>
#include <map>
#include <memory>

#include "reconcile/gather/services.hpp"
#include "reconcile/kube/heartbeat.hpp"

namespace reconcile {

// The Leases that this run holds. It gives them back when it ends.
class Leases {
 public:
  explicit Leases(const Services& services) : services_(services) {}
  ~Leases() { give_back(); }
  Leases(const Leases&) = delete;
  Leases& operator=(const Leases&) = delete;

  // Begins to take it, in the background. The user's own Helm line goes without one that it may not
  // use.
  void ask_for(const ReleaseId& id);
  // Waits for that. Throws Fault::busy if another run holds it.
  void await_answer(const ReleaseId& id);
  // Both.
  void take(const ReleaseId& id);
  // All of them. For those that are held, it uses connections of its own.
  void give_back();

  // Returns when a write is safe, and for that waits out an outage. Throws if the Lease is lost.
  void require_held(const ReleaseId& id) const;
  // While Helm runs, its keeper renews the Lease, and two writers would conflict.
  void leave_to_keeper(const ReleaseId& id) const;
  void take_back(const ReleaseId& id) const;
  // Without a name if the run goes without.
  LeaseId id_for(const ReleaseId& id) const {
    return heartbeats_.at(id) ? LeaseId::of(id) : LeaseId();
  }

 private:
  void ignoring_errors(const std::function<void()>& work) const;
  void release(Heartbeat& heartbeat) const;

  const Services& services_;
  std::map<ReleaseId, std::future<std::unique_ptr<Heartbeat>>> asked_;
  std::map<ReleaseId, std::unique_ptr<Heartbeat>> heartbeats_; // Null where it goes without.
};

} // namespace reconcile
