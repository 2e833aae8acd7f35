#include "reconcile/kube/lock.hpp"

#include <array>
#include <condition_variable>
#include <random>

#include <fmt/core.h>
#include <unistd.h>

namespace reconcile {
namespace {

using namespace std::chrono_literals;
using io::Value;

constexpr std::chrono::seconds lease_duration = 15s;
constexpr std::chrono::seconds renewal_interval = 2s;
constexpr std::chrono::seconds request_timeout = 5s;
// The server's clock is read in whole seconds, and Helm takes a moment to start.
constexpr std::chrono::seconds safe_duration = 12s;

std::string lease_path() { return ClusterLock::resource().path(ClusterLock::name); }

// One for the whole process, which thus knows a Lease that it could not give back.
const std::string& our_identity() {
  static const std::string identity = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return fmt::format("{}, process {} ({:08x})", host.data(), getpid(), std::random_device()());
  }();
  return identity;
}

bool is_ours(const std::optional<Value>& lease) {
  return lease && (*lease)["spec"]["holderIdentity"].text() == our_identity();
}

std::optional<std::string> live_holder(const Value& lease, io::Time now) {
  const Value& spec = lease["spec"];
  const auto renewed = io::parse_time(spec["renewTime"].text());
  const std::chrono::seconds duration(spec["leaseDurationSeconds"].integer(lease_duration.count()));
  if (spec["holderIdentity"].text().empty() || !renewed || now >= *renewed + duration) {
    return std::nullopt;
  }
  return spec["holderIdentity"].text();
}

} // namespace

ClusterLock::ClusterLock(const Api& api) : api_(api.sibling(request_timeout)) {
  api_->ignore_stop_requests();
  if (!claim(Claim::first)) {
    throw io::Error(io::Fault::busy,
                    fmt::format("another helm-reconcile is changing this cluster: {}",
                                holder(*api_).value_or("it has only just finished")),
                    "Run the command again when it has finished.");
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
}

ClusterLock::~ClusterLock() {
  renewer_ = {};
  try {
    release();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): it expires by itself.
  }
}

void ClusterLock::require_held() const {
  const std::scoped_lock guard(mutex_);
  if (!lost_ && since_renewal_.elapsed() < safe_duration) return;
  throw io::Error(io::Fault::busy, "the lock (Lease kube-system/helm-reconcile) was lost",
                  "Another copy may be at work. Run the command again in a moment.");
}

std::optional<std::string> ClusterLock::holder(Api& api) {
  const auto lease = api.get(resource(), name);
  return lease ? live_holder(*lease, api.now()) : std::nullopt;
}

// Takes the Lease or renews it; false if it is another's.
bool ClusterLock::claim(Claim kind) {
  const io::Stopwatch since_start;
  const auto existing = api_->get(resource(), name);
  const bool free = !existing || !live_holder(*existing, api_->now());
  // A Lease that has been another's in the meantime is not taken back, free or not.
  if (!is_ours(existing) && (kind == Claim::renewal || !free)) return false;

  Value lease = existing.value_or(Value::map({{"metadata", Value::map({{"name", name}})}}));
  lease.edit("spec") = Value::map({
      {"holderIdentity", our_identity()},
      {"leaseDurationSeconds", lease_duration.count()},
      {"renewTime", io::replace_all(io::format_time(api_->now()), "Z", ".000000Z")},
  });
  Reply reply;
  try {
    reply = existing ? api_->send("PUT", lease_path(), lease)
                     : api_->send("POST", resource().path(), lease);
    api_->require(reply);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::connection) throw;
    // The write may have been made and its reply lost. Even a conflict may be with our own write,
    // since curl sends a request again when a connection that it reused is closed.
    const auto found = api_->get(resource(), name);
    if (reply.is_conflict() && !is_ours(found)) return false;
    if (!found || (*found)["spec"] != lease["spec"]) throw;
  }
  const std::scoped_lock guard(mutex_);
  since_renewal_ = since_start;
  return true;
}

void ClusterLock::keep_renewing(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  for (;;) {
    {
      std::unique_lock guard(mutex_);
      if (sleeper.wait_for(guard, stop, renewal_interval, [&] { return stop.stop_requested(); })) {
        return;
      }
    }
    try {
      if (claim(Claim::renewal)) continue;
    } catch (const std::exception&) {
      continue; // An outage: require_held() judges by the time since the last renewal.
    }
    const std::scoped_lock guard(mutex_);
    lost_ = true;
    return;
  }
}

void ClusterLock::release() {
  const auto lease = api_->get(resource(), name);
  if (!lease || !is_ours(lease)) return;
  const Value unchanged =
      Value::map({{"resourceVersion", (*lease)["metadata"]["resourceVersion"]}});
  api_->send("DELETE", lease_path(), Value::map({{"preconditions", unchanged}}));
}

} // namespace reconcile
