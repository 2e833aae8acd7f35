#pragma once

#include <optional>

#include "reconcile/apply/wait.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/kube/lock.hpp"

namespace reconcile {

// Carries out the steps of one release. Before each write it looks again, and goes on only if the
// release is as it last left it.
class Performer {
 public:
  // `mark` has all but the revisions, and no target set for an undo, which leaves none. `chart` is
  // null unless there is an upgrade.
  Performer(const ReleasePlan& plan, const chartcache::VerifiedChart* chart, Mark mark,
            const Services& services, const ClusterLock& lock);

  // Throws at the first step that fails.
  void perform();
  // After that: throws unless the new containers keep running. Other releases may be changed
  // between the two, so that their times overlap.
  void settle();

  const ReleaseId& id() const { return plan_.id(); }
  // Whether the release may differ from what it was.
  bool has_changed_something() const { return changed_; }
  // Once our upgrade has made a revision: the mark on it.
  const std::optional<Mark>& mark_left() const { return mark_left_; }
  // At the step that takes the release to its target.
  bool helm_has_succeeded() const { return helm_has_succeeded_; }
  // After a failure.
  Findings explain_failure();
  bool can_retry_succeed() const { return deciding_blocker(refusals_) == nullptr; }

 private:
  // Thrown where another writer has brought the release to its target.
  struct Overtaken {};

  void perform(const Step& step);
  void look_before_writing(const Step& step);
  [[noreturn]] void yield_to_other_writer(Release now);
  void refuse_if_blocked(const Findings& findings);
  void leave_repair_mark();
  void set_status(int number, Status status, const std::string& description);
  void update_record(int number,
                     const std::function<std::optional<Revision>(const Revision&)>& write);
  void copy_record(const Step& step);
  void end_failed_revision();
  void remove(const Objects& objects);
  void roll_back(const Step& step);
  void upgrade(const Step& step);
  void finish_for_helm(const Step& step);
  io::Exit await(RunningHelm& helm, Waiter::OnSignal on_signal,
                 const std::function<bool(const Revision&)>& is_ours);
  void refuse_lost_values(const Release& now) const;
  void save_settings();
  void restore_settings();
  void verify();
  io::Error failure_of(const io::Exit& exit, std::string_view action);

  const ReleasePlan& plan_;
  const chartcache::VerifiedChart* chart_;
  Mark mark_;
  const Services& services_;
  const ClusterLock& lock_;
  Mask mask_;
  Waiter waiter_;
  Release seen_;
  std::optional<io::Value> expected_values_;
  std::optional<Mark> mark_left_;
  std::optional<Objects> settling_; // The workloads, once they have been ready.
  Findings refusals_;               // What a retry would meet again.
  bool has_repair_mark_ = false;
  bool changed_ = false;
  bool helm_is_running_ = false;
  bool helm_has_succeeded_ = false;
};

} // namespace reconcile
