#include "reconcile/apply/performer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/helm/refusal.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "reconcile/rancher/operations.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

Command values_command(const ReleaseId& id, int revision) {
  return helm_command(
      {"get", "values", id.name, "-n", id.ns, "--revision", std::to_string(revision)});
}

// What Helm waits for: its objects, and the Jobs among its hooks.
Objects watched_in(const ReleaseFacts& facts) {
  if (!facts.inspection) return parse_workloads(facts.release.newest()->manifest, facts.id().ns);
  Objects watched = facts.inspection->wanted_hooks();
  std::erase_if(watched, [](const auto& hook) { return hook.first.kind != "Job"; });
  for (const auto& entry : facts.inspection->wanted.objects) {
    if (entry.first.kind != "Job" && !entry.first.is_crd()) watched.insert(entry);
  }
  return watched;
}

} // namespace

Performer::Performer(const ReleasePlan& plan, const chartcache::VerifiedChart* chart, Mark mark,
                     const Services& services, const ClusterLock& lock)
    : plan_(plan), chart_(chart), mark_(std::move(mark)), services_(services), lock_(lock),
      mask_(plan.facts.mask()), waiter_(services, plan.id(), mask_), seen_(plan.facts.release) {}

void Performer::perform() {
  try {
    for (const auto& step : plan_.steps) perform(step);
  } catch (const Overtaken&) {
    services_.progress.say(plan_.id().name + ": another writer has brought it to its target");
    expected_values_.reset();
    restore_settings();
    verify();
  } catch (const Error&) {
    // A Helm that is still at work, ours or another's, could empty them again.
    try {
      const bool busy = seen_.newest() == nullptr || is_pending(seen_.newest()->status);
      if (!helm_is_running_ && !busy) restore_settings();
    } catch (const Error& error) {
      services_.progress.say(
          fmt::format("Fleet's settings stay saved for the next run: {}", error.what()));
    }
    throw;
  }
}

void Performer::perform(const Step& step) {
  // An old row bears on nobody, so only the lock matters.
  if (step.action == Action::mark_failed && step.revision != seen_.newest()->number) {
    lock_.require_held();
  } else if (is_repair(step) || step.action == Action::upgrade ||
             step.action == Action::save_settings) {
    look_before_writing(step);
    services_.progress.say(fmt::format("{}: {}", plan_.id().name, step.description));
  }
  if (is_repair(step)) leave_repair_mark();
  switch (step.action) {
    case Action::pull:
    case Action::get_values: break; // Planning needed both already.
    case Action::save_settings: save_settings(); break;
    case Action::mark_failed:
      set_status(step.revision, Status::failed, fmt::format("Abandoned; {}", failed_by_us));
      break;
    case Action::mark_superseded: set_status(step.revision, Status::superseded, {}); break;
    case Action::copy_record: copy_record(step); break;
    case Action::remove: remove(step.deletes); break;
    case Action::rollback: roll_back(step); break;
    case Action::upgrade: upgrade(step); break;
    case Action::restore_settings: restore_settings(); break;
    case Action::verify: verify(); break;
    case Action::ask_owner: break; // After all releases have settled.
  }
}

// The plan may be minutes old by now: the user was reading it, or an earlier release was slow.
void Performer::look_before_writing(const Step& step) {
  Cluster& cluster = services_.cluster;
  const ReleaseFacts& facts = plan_.facts;
  const Findings of_deletions =
      facts.inspection
          ? guard_deletions(step,
                            inspect_deletions(facts.release, *facts.inspection, step, cluster), {},
                            services_.policy)
          : Findings();
  // Only now can Helm make its own checks.
  const bool asks_helm =
      step.action == Action::upgrade && facts.preview && facts.preview->is_history_assumed;
  const Findings of_helm = asks_helm && !is_pending(seen_.newest()->status)
                               ? plan_again(plan_.facts, seen_, chart_, services_).findings
                               : Findings();
  const io::Strings operations = is_repair(step)
                                     ? running_on(plan_.id(), read_rancher_operations(cluster.api))
                                     : io::Strings();
  if (facts.owner.uninstalls_failed_release()) {
    const std::string job = ControllerReader(cluster.api).read(seen_).active_job;
    if (!job.empty())
      throw Error(Fault::busy, "the Job " + job + " has become active",
                  "Try again when it has finished.");
  }
  // Last of the looks, so that the least time passes between it and the write.
  if (Release now = cluster.history.read(plan_.id()); !is_unchanged(seen_, now)) {
    yield_to_other_writer(std::move(now));
  }
  refuse_if_blocked(guard_against_rancher_operations(plan_.id(), operations));
  refuse_if_blocked(of_deletions);
  refuse_if_blocked(of_helm);
  io::throw_if_stop_requested();
  lock_.require_held();
}

void Performer::yield_to_other_writer(Release now) {
  seen_ = std::move(now);
  const Assessment assessment = classify(plan_.facts.destination, seen_);
  if (assessment.state == State::current) throw Overtaken{}; // NOLINT(*-exception-baseclass)
  throw Error(Fault::busy, "another writer has changed it since the plan: " + assessment.reason,
              "Run the command again when that has finished.");
}

void Performer::refuse_if_blocked(const Findings& findings) {
  const Finding* blocker = deciding_blocker(findings);
  if (blocker == nullptr) return;
  if (!io::is_refusal(blocker->fault))
    throw Error(blocker->fault, blocker->message, blocker->fix.text(services_.write_command));
  refusals_ = blockers_in(findings);
  throw Error(blocker->fault, "stopped by " + io::counted(refusals_.size(), "blocker"));
}

// Without it, `undo` would take this run's place to be an earlier one's.
void Performer::leave_repair_mark() {
  if (mark_.target_set.empty() || mark_.continues(*seen_.newest()) ||
      std::exchange(has_repair_mark_, true))
    return;
  const RepairMark mark{mark_.target_set, mark_.run, services_.cluster.api.now()};
  update_record(seen_.newest()->number, [&](const Revision& revision) {
    return services_.cluster.records.add_labels(plan_.id(), revision, mark.labels());
  });
}

void Performer::set_status(int number, Status status, const std::string& description) {
  update_record(number, [&](const Revision& revision) {
    return services_.cluster.records.set_status(plan_.id(), revision, status, description);
  });
}

void Performer::update_record(
    int number, const std::function<std::optional<Revision>(const Revision&)>& write) {
  History& history = services_.cluster.history;
  const bool is_newest = number == seen_.newest()->number;
  const auto revision = is_newest ? *seen_.newest() : history.read_revision(plan_.id(), number);
  if (!revision) return;
  // Until the answer is in, the write may have happened.
  const bool changed_earlier = std::exchange(changed_, true);
  const auto written = write(*revision);
  if (!written) {
    changed_ = changed_earlier;
    yield_to_other_writer(history.read(plan_.id()));
  } else if (is_newest) {
    seen_.revisions.back() = *written;
  }
}

void Performer::copy_record(const Step& step) {
  const bool changed_earlier = std::exchange(changed_, true);
  if (!services_.cluster.records.copy_record(plan_.id(), step.revision, step.copy)) {
    changed_ = changed_earlier;
    yield_to_other_writer(services_.cluster.history.read(plan_.id()));
  }
  const int newest = std::max(seen_.newest()->number, step.copy.number);
  Release now = services_.cluster.history.read(plan_.id());
  if (now.newest() == nullptr || now.newest()->number != newest)
    yield_to_other_writer(std::move(now));
  seen_ = std::move(now);
}

void Performer::remove(const Objects& objects) {
  LiveObjects& cluster = services_.cluster.objects;
  for (const auto& [key, object] : objects) {
    const auto live = cluster.find(key, object, plan_.id().ns);
    if (!live || owner_of(*live) != plan_.id().text() || is_kept(*live) ||
        (*live)["metadata"].has("deletionTimestamp"))
      continue;
    changed_ = true;
    cluster.remove(services_.cluster.api, key, *live, plan_.id().ns);
  }
}

void Performer::roll_back(const Step& step) {
  const Revision* to = plan_.facts.rollback_to();
  Revision goal = to != nullptr ? *to : *plan_.facts.release.base();
  goal.number = step.revision; // It may be that of a copy.
  const auto is_ours = [&](const Revision& made) {
    return made.number == seen_.newest()->number + 1 && made.manifest == goal.manifest;
  };
  if (to != nullptr) expected_values_ = goal.values;
  // Helm 3 fails once where the abandoned upgrade had yet to delete an object, and then succeeds.
  for (bool is_retry = false;; is_retry = true) {
    const auto helm = services_.helm().start_rollback(plan_.id(), goal, services_.policy.timeout);
    const io::Exit exit = await(*helm, Waiter::OnSignal::keep_waiting, is_ours);
    if (exit.succeeded()) return finish_for_helm(step);
    if (is_retry || !io::contains(exit.errors, " with the name "))
      throw failure_of(exit, "rollback");
    // The next try compares with this one's manifest, and so would no longer delete these.
    look_before_writing(step);
    remove(step.deletes);
  }
}

void Performer::upgrade(const Step& step) {
  mark_.revision = seen_.newest()->number + 1;
  mark_.previous = seen_.revision_to_return_to();
  expected_values_ = plan_.facts.release.last_good()->values;
  const UpgradeOptions upgrade{.id = plan_.id(),
                               .mark = mark_,
                               .timeout = services_.policy.timeout,
                               .server_side_apply = seen_.newest()->server_side_apply,
                               .wait = services_.policy.wait};
  const auto is_ours = [&](const Revision& made) {
    const auto mark = Mark::on(made.number, made.labels);
    return mark && mark->labels() == mark_.labels();
  };

  const auto helm = services_.helm().start_upgrade(upgrade, *chart_, *expected_values_);
  const io::Exit exit = await(*helm, Waiter::OnSignal::forward, is_ours);
  if (seen_.newest()->number == mark_.revision) mark_left_ = mark_;
  if (!exit.succeeded()) throw failure_of(exit, "upgrade");
  finish_for_helm(step);
}

// Helm reports success also when it has failed to delete an object, or to supersede a revision.
void Performer::finish_for_helm(const Step& step) {
  Objects dropped = step.deletes;
  // A chart need not render the same twice, so the record has the last word.
  if (!dropped.empty())
    dropped = without(dropped,
                      manifest_of(*seen_.newest(), plan_.id(), services_.cluster.objects).objects);
  try {
    remove(dropped);
  } catch (const Error& error) {
    // The history no longer tells of these objects, so another run would not look for them.
    Fix fix("See whether these objects still exist, and delete them yourself:");
    for (const auto& [key, object] : dropped) {
      if (plan_.facts.inspection) fix = fix + Fix{kubectl_for(key, *plan_.facts.inspection, "get")};
    }
    throw Error(error.fault(),
                fmt::format("an object that the chart dropped may be left: {}", error.what()),
                fix.text(services_.write_command));
  }
  for (const auto& revision : std::exchange(seen_.also_deployed, {}))
    set_status(revision.number, Status::superseded, {});
  for (int number = plan_.facts.release.newest()->number + 1;
       plan_.has_step(Action::copy_record) && number < seen_.newest()->number; ++number)
    set_status(number, Status::superseded, {});
}

// Waits for Helm, and then finds out from the history what it did, whatever it says itself.
io::Exit Performer::await(RunningHelm& helm, Waiter::OnSignal on_signal,
                          const std::function<bool(const Revision&)>& is_ours) {
  const bool changed_earlier = std::exchange(changed_, true);
  helm_is_running_ = true;
  io::Exit exit = waiter_.await_helm(helm, on_signal, watched_in(plan_.facts));
  helm_is_running_ = false;
  const bool is_last_move = expected_values_.has_value();
  helm_has_succeeded_ = is_last_move && exit.succeeded();

  Release now =
      io::during(exit.succeeded() ? "after Helm succeeded"
                                  : "after Helm failed (" + mask_(helm_error_text(exit)) + ")",
                 [&] { return services_.cluster.history.read(plan_.id()); });
  if (is_unchanged(seen_, now)) {
    changed_ = changed_earlier;
    if (!exit.succeeded()) return exit;
    throw Error(Fault::failed, "Helm reported success, but recorded no new revision",
                "Check that --helm names the real Helm.");
  }
  if (now.newest() == nullptr || lost_the_race(exit) || !is_ours(*now.newest())) {
    const bool is_upgrade = on_signal == Waiter::OnSignal::forward;
    if (exit.succeeded() && is_upgrade) refuse_lost_values(now);
    changed_ = changed_earlier || !lost_the_race(exit);
    yield_to_other_writer(std::move(now));
  }
  seen_ = std::move(now);
  end_failed_revision();
  return exit;
}

// Our Helm is gone, so for once a pending revision is known to be abandoned.
void Performer::end_failed_revision() {
  const Revision& ours = *seen_.newest();
  const bool may_fail = !plan_.facts.owner.uninstalls_failed_release();
  if (is_pending(ours.status)) {
    set_status(ours.number, may_fail ? Status::failed : Status::superseded,
               fmt::format("{} did not finish; {}",
                           ours.status == Status::pending_rollback ? "Rollback" : "Upgrade",
                           failed_by_us));
  } else if (ours.status == Status::failed && !may_fail) {
    set_status(ours.number, Status::superseded, {}); // helm-controller upgrades such a release.
  }
}

// Helm takes no expected revision, so another writer can slip in just before it starts.
void Performer::refuse_lost_values(const Release& now) const {
  if (now.newest() == nullptr) return;
  const int between = seen_.newest()->number + 1;
  const auto other = services_.cluster.history.read_revision(plan_.id(), between);
  const bool overwritten = other && other->status == Status::superseded &&
                           !Mark::on(between, other->labels) &&
                           other->values != now.newest()->values;
  if (!overwritten) return;
  throw Error(
      Fault::failed,
      fmt::format("another writer made revision {} just before ours, with other values", between),
      Fix{"Compare them, and set again what is missing:", values_command(plan_.id(), between)}.text(
          services_.write_command));
}

void Performer::save_settings() {
  changed_ = true;
  fleet_settings::save(services_.cluster.api, plan_.id().ns);
}

void Performer::restore_settings() {
  if (!plan_.has_step(Action::restore_settings)) return;
  const auto config_map = fleet_settings::read(services_.cluster.api, plan_.id().ns);
  if (!config_map || !fleet_settings::patch_to_restore(*config_map)) return;
  lock_.require_held();
  changed_ = true;
  fleet_settings::restore(services_.cluster.api, plan_.id().ns);
}

void Performer::verify() {
  const Assessment assessment = classify(plan_.facts.destination, seen_);
  if (assessment.state != State::current) {
    throw Error(Fault::failed, "it is not at its target after all: " + assessment.reason);
  }
  if (expected_values_ && seen_.newest()->values != *expected_values_) {
    throw Error(Fault::failed, "its values are not what they were before",
                Fix{"Nothing is lost: the earlier revision still has them. To see them:",
                    values_command(plan_.id(), plan_.facts.release.last_good()->number)}
                    .text(services_.write_command));
  }
  if (!services_.policy.wait) {
    services_.progress.say(
        fmt::format("{}: revision {} is deployed at {}; its workloads were not checked",
                    plan_.id().name, seen_.newest()->number, seen_.newest()->version));
    return;
  }
  const Objects workloads = parse_workloads(seen_.newest()->manifest, plan_.id().ns);
  waiter_.await_ready(workloads, seen_.newest()->created.value_or(io::Time()));
  settling_ = workloads;
}

void Performer::settle() {
  if (!settling_) return;
  waiter_.await_settled(*settling_);
  services_.progress.say(fmt::format("{}: revision {} is deployed at {}, and ready",
                                     plan_.id().name, seen_.newest()->number,
                                     seen_.newest()->version));
}

// After a refusal, workloads that are not ready are only its effect.
Findings Performer::explain_failure() {
  if (!refusals_.empty()) return refusals_;
  return waiter_.explain(settling_.value_or(watched_in(plan_.facts)));
}

Error Performer::failure_of(const io::Exit& exit, std::string_view action) {
  if (io::stop_requested()) return {Fault::interrupted, "stopped by a signal"};
  const std::string complaint = mask_(helm_error_text(exit));
  const auto id = refusal_id(helm_error_text(exit));
  if (id || !failed_while_waiting(exit)) {
    refusals_ = {{.id = id.value_or(FindingId("helm-error")),
                  .severity = id ? Severity::blocker : Severity::warning,
                  .subject = plan_.id().text(),
                  .message = fmt::format("Helm's {} {}.", action, id ? "was refused" : "failed"),
                  .evidence = complaint}};
  }
  return {Fault::failed, fmt::format("helm {} failed: {}", action, complaint)};
}

} // namespace reconcile
