#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "reconcile/gather/services.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/kube/settling.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// The waits of one release. Each has a deadline, and names the object that it is waiting for.
class Waiter {
 public:
  enum class OnSignal {
    forward,      // An upgrade that gets SIGTERM records its revision as failed.
    keep_waiting, // A rollback would leave its revision pending.
  };

  Waiter(const Services& services, ReleaseId id, Mask mask);
  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  // Past its deadline Helm is asked to stop. It is never killed, which would leave a pending
  // revision: if it will not stop, this throws.
  io::Exit await_helm(RunningHelm& helm, OnSignal on_signal, const Objects& watched,
                      io::Duration deadline);

  // These throw unless it happens within the timeout. The first also starts the time for settling.
  void await_ready(const Objects& workloads, io::Time changed_at);
  void await_settled(const Objects& workloads);

  // `objects` are live ones that have been deleted.
  void await_gone(const Objects& objects);

  // Why some of `objects` are not ready: the pods' reasons and last events.
  Findings explain(const Objects& objects);

 private:
  // What is not ready, or why that is not known.
  using Readiness = std::variant<std::vector<Unready>, io::Error>;

  Readiness look(const Objects& objects);
  void await(const Objects& workloads, io::Duration deadline);
  std::vector<Unready> find_unsettled(const Objects& workloads);
  static std::string describe(const Readiness& readiness);
  void give_up_on(RunningHelm& helm, OnSignal on_signal);
  void report(const std::string& awaited);

  const Services& services_;
  ReleaseId id_;
  Mask mask_;
  std::unique_ptr<Api> api_; // With a short timeout, so that a silent server delays no signal.
  LiveObjects objects_;
  std::optional<Settling> settling_;
  std::string last_report_;
  io::Stopwatch since_report_;
  io::Stopwatch since_start_;
};

} // namespace reconcile
