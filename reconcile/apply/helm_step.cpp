#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/apply/steps.hpp"
#include "reconcile/explain/refusal.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/write_guards.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

class HelmStep {
 public:
  HelmStep(ReleaseRun& run, const Step& step)
      : run_(run), step_(step), facts_(run.facts), policy_(run.services.policy),
        had_changed_(run.has_changed) {}

  void perform() {
    const io::Exit exit = await(*start());
    const bool has_lost =
        report_.came_too_late || (!exit.succeeded() && lost_the_race(exit.errors));
    run_.helm_has_succeeded = exit.succeeded() && !has_lost;
    if (!has_lost) run_.helm_exit = exit;

    Release now = io::during(exit.succeeded()
                                 ? "after Helm succeeded"
                                 : "after Helm failed (" + run_.mask(helm_error_text(exit)) + ")",
                             [&] { return read_history(); });
    if ((has_lost || (report_.has_written_nothing && !exit.succeeded())) &&
        !is_unchanged(run_.seen, now)) {
      run_.helm_exit.reset();
      run_.has_changed = had_changed_;
      run_.yield_to_other_writer(std::move(now));
    }
    if (run_.waiter.has_failed_fast()) remove_failed_hooks();
    if (step_.action == Action::uninstall) return end_uninstall(std::move(now), exit);
    take_new_revision(std::move(now), exit);
    if (!exit.succeeded()) throw failure_of(exit);
    finish_for_helm();
  }

 private:
  bool goes_back_by_itself() const { return step_.line && step_.line->rolls_back_on_failure(); }

  Release read_history() const {
    Cluster& cluster = run_.services.cluster;
    const auto once = cluster.api.read_once();
    if (step_.action != Action::uninstall)
      cluster.history.read_ahead(run_.id(), run_.seen.newest()->number + 1);
    return cluster.history.read(run_.id());
  }

  std::unique_ptr<RunningHelm> start() {
    HelmCall call = HelmCall::of(step_, run_.id(), policy_.timeout);
    if (step_.action == Action::upgrade) {
      run_.mark.revision = run_.seen.newest()->number + 1;
      run_.mark.previous = run_.seen.revision_to_return_to();
      call.mark = run_.mark;
      call.wait = policy_.wait;
    }
    const Helm& helm = run_.services.helm();
    run_.begin_write();
    run_.leases.leave_to_keeper(run_.id());
    try {
      return helm.start(call, {run_.chart, run_.expected_values(), facts_.exact_numbers}, limits(),
                        run_.services.cluster.api);
    } catch (...) {
      run_.has_changed = had_changed_;
      run_.leases.take_back(run_.id());
      throw;
    }
  }

  RunLimits limits() const {
    const Revision& newest = *run_.seen.newest();
    RunLimits limits{.lease = run_.leases.id_for(run_.id()),
                     .revision = newest.number + (step_.action == Action::uninstall ? 0 : 1),
                     .newest = newest.number,
                     .newest_version = newest.resource_version};
    for (const auto& deletion : deletions_of(step_, facts_)) {
      // An empty CRD passes the guard without a flag, and may have objects by now.
      if (!deletion.key.is_crd() ||
          std::ranges::count(policy_.deletable_crds, deletion.key.name) > 0)
        limits.deletable.insert(deletion.key);
    }
    if (step_.rehearsal) limits.reads = step_.rehearsal->reads;
    if (!policy_.ignore_rejected_writes) limits.doubtful = writes_to_try_again(facts_, step_);
    limits.needs_working_pods = step_.line && policy_.wait;
    return limits;
  }

  Objects awaited() const {
    Objects objects = policy_.wait ? run_.watched() : Objects();
    for (const auto& hook : facts_.hooks_of(step_)) {
      if (hook.key.kind == "Job" || hook.key.kind == "Pod") objects.emplace(hook.key, hook.object);
    }
    if (policy_.wait && step_.line && step_.line->is_on("--wait-for-jobs") && facts_.inspection)
      objects.merge(Objects(facts_.inspection->wanted.objects));
    return objects;
  }

  io::Exit await(RunningHelm& helm) {
    run_.helm_is_running = true;
    // Our own rollbacks and uninstalls are short. The user's may wait for minutes.
    const bool may_stop = step_.action == Action::upgrade || step_.line;
    io::Exit exit = run_.waiter.await_helm(
        helm, may_stop ? Waiter::OnSignal::forward : Waiter::OnSignal::keep_waiting, awaited(),
        longest_run());
    run_.helm_is_running = false;
    run_.leases.take_back(run_.id());
    report_ = helm.report();
    for (const auto& sentence : report_.kept_data) {
      run_.warn({.id = "data-kept",
                 .message = sentence,
                 .fix = "Delete it yourself if it is not needed."});
    }
    return exit;
  }

  // Helm's --timeout runs anew for each hook and for the wait, and again in a rollback of its own.
  // It bounds no API call, so a short one in the user's own line is no limit for the whole run.
  io::Duration longest_run() const {
    // With --timeout 0, Helm waits for a hook without any limit.
    if (step_.line &&
        io::try_parse_duration(step_.line->value_of("--timeout")) == io::Duration::zero())
      return std::chrono::days(7);
    const int waits = std::max(3, static_cast<int>(facts_.hooks_of(step_).size()) + 1);
    const io::Duration each =
        step_.line ? std::max(policy_.timeout, Policy().timeout) : policy_.timeout;
    return ((goes_back_by_itself() ? 2 : 1) * waits * each) + policy_.request_timeout;
  }

  // Helm does that at its timeout, and not when it is stopped. They would be in the next run's way.
  void remove_failed_hooks() {
    Cluster& cluster = run_.services.cluster;
    for (const auto& hook : facts_.hooks_of(step_)) {
      if (!hook.deleted_on_failure || (hook.key.kind != "Job" && hook.key.kind != "Pod")) continue;
      const auto live = cluster.objects.find(hook.key, hook.object, run_.id().ns);
      if (!live || has_succeeded(*live) || hook_settings_of(*live).events.empty()) continue;
      run_.begin_write();
      cluster.objects.remove(cluster.api, hook.key, *live, run_.id().ns);
    }
  }

  void end_uninstall(Release now, const io::Exit& exit) {
    run_.seen = std::move(now);
    if (exit.succeeded()) return;
    // So that the next try need not wait for this Helm.
    if (const Revision* newest = run_.seen.newest();
        newest != nullptr && newest->status == RevisionStatus::uninstalling) {
      run_.begin_write();
      run_.services.cluster.records.set_status(
          run_.id(), *newest, RevisionStatus::uninstalling,
          fmt::format("Uninstall did not finish; {}", failed_by_us));
    }
    throw failure_of(exit);
  }

  // Whatever Helm says itself.
  void take_new_revision(Release now, const io::Exit& exit) {
    const Revision* made = now.newest();
    const bool may_have_gone_back = !exit.succeeded() && goes_back_by_itself();
    if (may_have_gone_back && facts_.change.installs && made == nullptr)
      return; // It has uninstalled.
    if (is_unchanged(run_.seen, now)) {
      run_.has_changed = had_changed_;
      if (!exit.succeeded()) return;
      throw Error(Fault::failed, "Helm reported success, but recorded no new revision",
                  "Check that --helm names the real Helm.");
    }
    const bool has_gone_back = may_have_gone_back && made != nullptr &&
                               made->number == run_.mark.revision + 1 && is_rollback(*made);
    if (made == nullptr || !(has_gone_back || is_ours(*made)))
      run_.yield_to_other_writer(std::move(now));
    run_.seen = std::move(now);
    end_failed_revision();
    if (has_gone_back && run_.seen.newest()->status != RevisionStatus::deployed) {
      run_.warn({.id = "rollback-failed",
                 .message = "Helm could not go back, so the new version may still be live.",
                 .fix = {"To go back:",
                         own_command({"repair", run_.id().text(), "--strategy", "rollback"})}});
    }
  }

  bool is_ours(const Revision& made) const {
    if (step_.action == Action::rollback)
      return made.number == run_.seen.newest()->number + 1 &&
             made.manifest == facts_.rollback_to()->manifest;
    const auto mark = Mark::on(made.number, made.labels);
    return mark && mark->labels() == run_.mark.labels();
  }

  // Our Helm is gone, so for once a pending revision is known to be abandoned.
  void end_failed_revision() {
    const Revision& ours = *run_.seen.newest();
    // Where only Helm itself has made it failed, and no controller is known, that stands.
    const bool is_as_plain_helm =
        step_.line && !has_step(run_.plan.steps, Action::mark_failed) && !is_pending(ours.status);
    const bool may_fail = is_as_plain_helm ? !facts_.owner.uninstalls_failed_release()
                                           : !facts_.owner.may_uninstall_failed_release();
    if (is_pending(ours.status)) {
      set_status(
          run_, ours.number, may_fail ? RevisionStatus::failed : RevisionStatus::superseded,
          fmt::format("{} did not finish; {}",
                      ours.status == RevisionStatus::pending_rollback ? "Rollback" : "Upgrade",
                      failed_by_us));
    } else if (ours.status == RevisionStatus::failed && !may_fail) {
      set_status(run_, ours.number,
                 RevisionStatus::superseded); // helm-controller upgrades such a release.
    }
  }

  // Helm reports success also when it has failed to delete an object, or to supersede a revision.
  void finish_for_helm() {
    if (facts_.inspection && report_.kept_data.empty())
      remove_what_helm_has_left(*facts_.inspection);
    for (const auto& revision : std::exchange(run_.seen.also_deployed, {}))
      set_status(run_, revision.number, RevisionStatus::superseded);
  }

  void remove_what_helm_has_left(const Inspection& inspection) {
    Objects dropped = dropped_by(step_, inspection);
    if (dropped.empty()) return;
    // A chart need not render the same twice, so the record has the last word.
    dropped =
        without(dropped,
                manifest_of(*run_.seen.newest(), run_.id(), run_.services.cluster.objects).objects);
    try {
      if (report_.has_refused_deletion)
        throw Error(Fault::failed, "its deletion might have taken data with it");
      remove_objects(run_, dropped);
    } catch (const Error& error) {
      // The history no longer tells of these objects, so another run would not look for them.
      Fix fix("See whether these objects still exist, and delete them yourself:");
      for (const auto& [key, object] : dropped)
        fix = fix + Fix{kubectl_for(key, inspection, "get")};
      if (!step_.line)
        throw Error(error.fault(),
                    fmt::format("an object that the chart dropped may be left: {}", error.what()),
                    fix.text(run_.services.print_command));
      run_.warn({.id = "orphan-kept",
                 .message = "An object that the chart dropped may be left.",
                 .evidence = run_.mask(error.what()),
                 .fix = fix});
    }
  }

  Error failure_of(const io::Exit& exit) {
    if (io::stop_requested()) return {Fault::interrupted, "stopped by a signal"};
    const std::string verb = step_.line ? step_.line->verb : std::string(name_of(step_.action));
    // For the user's own line, Helm's error is printed as Helm wrote it.
    const std::string complaint = step_.line ? "" : run_.mask(helm_error_text(exit));
    auto cause = cause_id(helm_error_text(exit));
    // That has a finding already, and hides why Helm went back.
    if (cause == FindingId("rollback-failed") && goes_back_by_itself()) cause.reset();
    if (cause || !(failed_while_waiting(exit) || (step_.line && run_.waiter.has_told_cause()))) {
      run_.refusals = {
          {.id = cause.value_or(FindingId("helm-error")),
           .severity = cause ? Severity::blocker : Severity::warning,
           .subject = run_.id().text(),
           .message = fmt::format("Helm's {} {}.", verb, cause ? "was refused" : "failed"),
           .evidence = complaint}};
    }
    return {Fault::failed,
            fmt::format("helm {} failed{}{}", verb, step_.line ? "" : ": ", complaint)};
  }

  ReleaseRun& run_;
  const Step& step_;
  const ReleaseFacts& facts_;
  const Policy& policy_;
  bool had_changed_;
  GatewayReport report_;
};

} // namespace

void run_helm(ReleaseRun& run, const Step& step) { HelmStep(run, step).perform(); }

} // namespace reconcile
