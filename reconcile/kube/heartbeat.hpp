#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "reconcile/kube/lease.hpp"

namespace reconcile {

// Renews one Lease in the background, and knows for how long that is certain to hold. It never
// takes back a Lease that has been another's in the meantime.
class Heartbeat {
 public:
  // Each renewal also says that `helm`, if there is one, may still write.
  Heartbeat(const Api& api, LeaseId id, std::string holder, std::optional<HelmRun> helm = {});

  // For a Lease that is not yet the holder's. False if another holds it.
  bool take();
  // Also after stop(). Then no write may start until it has renewed.
  void start();
  bool is_started() const { return thread_.joinable(); }
  void stop();
  // Stops, and makes a last change. `change` also gets a connection that is free.
  void end_with(const std::function<bool(Lease&, Api&)>& change);

  // The time in which a write that starts now has to arrive. Zero if none may start.
  io::Duration time_to_write() const;
  bool is_lost() const { return is_lost_; }
  io::Duration since_renewal() const;

 private:
  bool renew(const std::function<bool(const Lease&)>& is_allowed);
  void renew_if_ours();
  void keep_renewing(const std::stop_token& stop);

  std::unique_ptr<Api> api_; // Only the thread uses it while that runs.
  LeaseId id_;
  std::string holder_;
  std::optional<HelmRun> helm_;
  std::optional<io::Value> stored_; // By the last renewal.
  std::atomic<io::Duration> renewed_at_;
  std::atomic<io::Duration> duration_{lease_duration};
  io::Duration last_renewal_{};          // How long it took.
  std::atomic<bool> is_working_ = false; // Whether the last renewal succeeded.
  std::atomic<bool> is_lost_ = false;
  std::jthread thread_;
};

} // namespace reconcile
