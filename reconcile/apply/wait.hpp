#pragma once

#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "reconcile/apply/causes.hpp"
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
  // revision: if it will not stop, this throws. For the user's own line, the exit lacks the
  // errors that have been passed on.
  io::Exit await_helm(RunningHelm& helm, OnSignal on_signal, const Objects& watched,
                      io::Duration deadline);

  // These throw unless it happens within the timeout. The first also starts the time for settling.
  void await_ready(const Objects& workloads, io::Time changed_at);
  void await_settled(const Objects& workloads);

  // For the user's own line, once Helm has succeeded. Throws only if all the new containers of a
  // workload keep failing. Returns warnings about those of other pods.
  Findings await_working(const Objects& workloads, io::Time changed_at);

  // `objects` are live ones that have been deleted.
  void await_gone(const Objects& objects);

  // Why some of `objects` are not ready: the pods' reasons and last events. Where Helm has removed
  // the pods, it is what was seen before.
  Findings explain(const Objects& objects);
  bool has_failed_fast() const { return has_failed_fast_; }
  bool has_told_cause() const { return causes_.has_told_any(); }

 private:
  // What is not ready, or why that is not known.
  using Readiness = std::variant<std::vector<Unready>, io::Error>;

  Readiness look(const Objects& objects);
  Readiness look_for_causes(const Objects& objects);
  void note_causes(const std::vector<Unready>& unready, const Objects& objects);
  void look_while_helm_waits(RunningHelm& helm, const Objects& watched);
  void look_before_clean_up(RunningHelm& helm, const Objects& watched);
  bool give_up_if_due(RunningHelm& helm, OnSignal on_signal, bool is_late);
  bool should_fail_fast();
  Findings causes_of(const std::vector<Unready>& unready);
  Findings without_told_evidence(Findings causes) const;
  void await(const Objects& workloads, io::Duration deadline);
  std::vector<Unready> find_unsettled(const Objects& workloads);
  static std::string describe(const Readiness& readiness);
  void report(const std::string& awaited);

  const Services& services_;
  ReleaseId id_;
  Mask mask_;
  std::unique_ptr<Api> api_; // With a short timeout, so that a silent server delays no signal.
  LiveObjects objects_;
  std::optional<Settling> settling_;
  Causes causes_;
  bool has_failed_fast_ = false;
  io::Stopwatch since_causes_;
  io::Duration causes_interval_{};
  std::set<std::string> reports_;
  io::Stopwatch since_report_;
  io::Stopwatch since_start_;
};

} // namespace reconcile
