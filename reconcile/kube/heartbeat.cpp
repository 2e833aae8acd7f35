#include "reconcile/kube/heartbeat.hpp"

#include <ctime>

#include "chartcache/base/parallel.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration renewal_interval = 2s;
constexpr io::Duration interval_after_failure = 500ms;
constexpr io::Duration renewal_timeout = 5s;
// The server's clock is read in whole seconds, and two servers' clocks may differ.
constexpr io::Duration clock_margin = 2s;
constexpr io::Duration least_time_to_write = 3s;

// Unlike the steady clock, this one goes on while the machine sleeps.
io::Duration since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::duration_cast<io::Duration>(std::chrono::seconds(time.tv_sec) +
                                                  std::chrono::nanoseconds(time.tv_nsec));
}

} // namespace

Heartbeat::Heartbeat(const Api& api, LeaseId id, std::string holder, std::optional<HelmRun> helm)
    : api_(api.sibling(renewal_timeout)), id_(std::move(id)), holder_(std::move(holder)),
      helm_(std::move(helm)), renewed_at_(since_boot()) {
  api_->ignore_stop_requests();
}

bool Heartbeat::take() {
  return renew(
      [&](const Lease& lease) { return lease.holder == holder_ || !lease.is_held(api_->now()); });
}

void Heartbeat::start() {

  thread_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
}

void Heartbeat::stop() {
  thread_ = {};
  is_working_ = false;
  stored_.reset(); // Another process may renew it now.
}

void Heartbeat::end_with(const std::function<bool(Lease&, Api&)>& change) {
  thread_ = {};
  is_working_ = false;
  change_lease(*api_, id_, [&](Lease& lease) { return change(lease, *api_); }, stored_);
}

io::Duration Heartbeat::time_to_write() const {
  const io::Duration left = duration_.load() - clock_margin - since_renewal();
  return is_working_ && left >= least_time_to_write ? left : 0ms;
}

io::Duration Heartbeat::since_renewal() const { return since_boot() - renewed_at_.load(); }

bool Heartbeat::renew(const std::function<bool(const Lease&)>& is_allowed) {
  const io::Duration began = since_boot();
  const std::chrono::seconds duration = lease_duration + allowance_for(last_renewal_);
  // Its read also gives the server's time.
  stored_ = change_lease(*api_, id_, [&](Lease& lease) {
    if (!is_allowed(lease)) return false;
    if (std::exchange(lease.holder, holder_) != holder_) lease.acquired = api_->now();
    lease.duration = duration;
    lease.lapses = api_->now() + duration;
    if (helm_) lease.helm = {helm_->release, helm_->revision, lease.lapses};
    return true;
  });
  if (stored_) {
    duration_ =
        std::min<io::Duration>(duration_, duration); // Never more than is true, at any moment.
    renewed_at_ = began;
    duration_ = duration;
    last_renewal_ = since_boot() - began;
  }
  return is_working_ = stored_.has_value();
}

void Heartbeat::renew_if_ours() {
  try {
    is_lost_ = !renew([&](const Lease& lease) { return lease.holder == holder_; });
  } catch (const std::exception&) {
    is_working_ = false;
  }
}

void Heartbeat::keep_renewing(const std::stop_token& stop) {
  for (io::Duration pause = is_working_ ? renewal_interval : 0ms; !is_lost_;
       pause = is_working_ ? renewal_interval : interval_after_failure) {
    if (!io::sleep_unless_stopped(pause, stop)) return;
    renew_if_ours();
  }
}

} // namespace reconcile
