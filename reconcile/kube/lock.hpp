#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "reconcile/kube/api.hpp"

namespace reconcile {

// Keeps two copies of the tool apart, through the Lease kube-system/helm-reconcile. It is renewed
// in the background, and frees itself soon after its holder's death, by the server's clock.
class ClusterLock {
 public:
  // Throws Fault::busy if another copy holds it.
  explicit ClusterLock(const Api& api);
  ~ClusterLock();
  ClusterLock(const ClusterLock&) = delete;
  ClusterLock& operator=(const ClusterLock&) = delete;

  // Throws Fault::busy unless it is certainly still ours.
  void require_held() const;

  // Who holds it now, if anyone.
  static std::optional<std::string> holder(Api& api);

  static Resource resource() { return {"coordination.k8s.io/v1", "leases", "kube-system"}; }
  static constexpr const char* name = "helm-reconcile";

 private:
  enum class Claim { first, renewal };

  bool claim(Claim kind);
  void keep_renewing(const std::stop_token& stop);
  void release();

  std::unique_ptr<Api> api_; // Only the renewing thread uses it while that runs.
  mutable std::mutex mutex_;
  io::Stopwatch since_renewal_;
  bool lost_ = false;
  std::jthread renewer_;
};

} // namespace reconcile
