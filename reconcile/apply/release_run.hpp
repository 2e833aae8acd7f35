#pragma once

#include "reconcile/apply/leases.hpp"
#include "reconcile/apply/wait.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/plan.hpp"
#include <optional>

namespace reconcile {

// One release while its steps are carried out.
struct ReleaseRun {
  // Thrown where another writer has brought the release to its goal.
  struct Overtaken {};

  ReleaseRun(const ReleasePlan& release, const Services& with, const Leases& held);

  const ReleaseId& id() const { return plan.id(); }
  void say(const std::string& text) const { services.progress.say(id().name + ": " + text); }
  void warn(Finding finding);

  // Every write of a step comes after this. It returns when the Lease is certain to hold.
  void begin_write();
  // Throws unless the release is as we last left it, and nobody else is at work on it. The plan may
  // be minutes old: the user was reading it, or an earlier release was slow.
  void look_before(const Step& step);
  [[noreturn]] void yield_to_other_writer(Release now);

  // Once our upgrade has made a revision: the mark on it.
  std::optional<Mark> mark_left() const;
  const io::Value& expected_values() const;
  // What Helm waits for: its objects, and the Jobs among its hooks.
  Objects watched() const;

  const ReleasePlan& plan;
  const ReleaseFacts& facts;
  const Services& services;
  const Leases& leases;
  const chartcache::VerifiedChart* chart = nullptr; // For an upgrade to a target.
  Mark mark;                                        // The Helm step adds the revisions.
  Mask mask;
  Waiter waiter;

  Release seen;
  bool has_changed = false; // The release may differ from what it was.
  bool helm_is_running = false;
  bool helm_has_succeeded = false;
  std::optional<io::Exit> helm_exit; // Nothing if no Helm has run, or another came first.
  std::optional<Objects> settling;   // The workloads, once they have been ready.
  Findings refusals;                 // What a second try would meet again.
  Findings findings;                 // All others.
};

} // namespace reconcile
