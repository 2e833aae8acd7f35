#pragma once

#include <functional>
#include <optional>

#include "reconcile/apply/leases.hpp"
#include "reconcile/apply/wait.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/plan.hpp"

namespace reconcile {

// Carries out the steps of one release. Before each write it looks again, and goes on only if the
// release is as it last left it.
class Performer {
 public:
  // `mark` has all but the revisions. `chart` is null unless there is an upgrade.
  Performer(const ReleasePlan& plan, const chartcache::VerifiedChart* chart, Mark mark,
            const Services& services, const Leases& leases);

  // Throws at the first step that fails.
  void perform();
  // After that: throws unless the new containers keep running. Other releases may be changed
  // between the two, so that their times overlap.
  void settle();

  const ReleaseId& id() const { return plan_.id(); }
  // Whether the release may differ from what it was.
  bool has_changed_something() const { return changed_; }
  // Once our upgrade has made a revision: the mark on it.
  std::optional<Mark> mark_left() const;
  bool helm_has_succeeded() const { return helm_has_succeeded_; }
  // Nothing if no Helm has run, or another came first.
  const std::optional<io::Exit>& helm_exit() const { return helm_exit_; }

  Findings take_warnings() { return std::exchange(warnings_, {}); }

  // After a failure.
  // Whether it has left a failed revision, over which Rancher would drop values.
  bool has_put_values_at_risk() const;
  Findings explain_failure();
  bool can_retry_succeed() const { return deciding_blocker(refusals_) == nullptr; }

 private:
  // Thrown where another writer has brought the release to its target.
  struct Overtaken {};

  void perform(const Step& step);
  void tidy_up();
  void look_before_writing(const Step& step);
  [[noreturn]] void yield_to_other_writer(Release now);
  void refuse_if_blocked(const Findings& findings);

  void edit_history(const Step& step);
  void write_history(int newest_after, const std::function<bool()>& write);
  void edit_record(int number, const std::function<bool(const Revision&)>& write);
  void set_status(int number, Status status, const std::string& description);
  void remove(const Objects& objects);

  void clear_away(const Objects& objects);
  void forget();
  void uninstall(const Step& step);
  void run_helm(const Step& step);
  std::unique_ptr<RunningHelm> start_helm(const Step& step, const HelmCall& call,
                                          const HelmInput& input) const;
  io::Exit await(RunningHelm& helm, const Step& step);
  bool is_ours(const Revision& made, const Step& step) const;
  void note_end_of(const RunningHelm& helm);
  void end_failed_revision();
  void finish_for_helm(const Step& step);

  io::Error failure_of(const io::Exit& exit, std::string_view action);

  void restore_settings();
  void verify();
  void verify_objects_of(const Step& step);
  io::Duration longest_run_of(const Step& step) const;
  Objects watched() const;
  const io::Value& expected_values() const;

  const ReleasePlan& plan_;
  const ReleaseFacts& facts_;
  const chartcache::VerifiedChart* chart_;
  Mark mark_;
  const Services& services_;
  const Leases& leases_;
  Mask mask_;
  Waiter waiter_;
  Release seen_;
  std::optional<Objects> settling_; // The workloads, once they have been ready.
  Findings refusals_;               // What a retry would meet again.
  Findings warnings_;
  std::optional<io::Exit> helm_exit_;
  bool changed_ = false;
  bool helm_is_running_ = false;
  bool helm_has_succeeded_ = false;
};

} // namespace reconcile
