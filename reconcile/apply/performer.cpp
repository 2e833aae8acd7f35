#include "reconcile/apply/performer.hpp"

#include <fmt/core.h>

#include "chartcache/io/signals.hpp"
#include "reconcile/apply/gather.hpp"
#include "reconcile/cluster/fleet_settings.hpp"
#include "reconcile/cluster/operations.hpp"
#include "reconcile/plan/guards.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

bool is_unchanged(const Release& before, const Release& now) {
  return now.newest() != nullptr && now.newest()->number == before.newest()->number &&
         now.newest()->resource_version == before.newest()->resource_version;
}

// Its workloads, and the hook Jobs that Helm waits for.
Objects watched_in(const ReleaseEvidence& evidence) {
  if (!evidence.wanted)
    return parse_workloads(evidence.release.newest()->manifest, evidence.target.id.ns);
  Objects watched = evidence.wanted->hooks;
  std::erase_if(watched, [](const auto& hook) { return hook.first.kind != "Job"; });
  for (const auto& entry : evidence.wanted->objects) {
    if (entry.first.is_workload()) watched.insert(entry);
  }
  return watched;
}

void refuse_if_blocked(const Findings& findings) {
  if (const Finding* blocker = deciding_blocker(findings)) {
    throw Error(blocker->fault, blocker->message, blocker->fix);
  }
}

} // namespace

Performer::Performer(const ReleasePlan& plan, const chartcache::VerifiedChart* chart, Mark mark,
                     const Tools& tools, const ClusterLock& lock)
    : plan_(plan), chart_(chart), mark_(std::move(mark)), tools_(tools), lock_(lock),
      mask_(plan.evidence.mask()), waiter_(tools, plan.id(), mask_), seen_(plan.evidence.release) {}

void Performer::perform() {
  try {
    for (const auto& step : plan_.steps) perform(step);
  } catch (const Overtaken&) {
    tools_.progress.say(plan_.id().name + ": another writer has brought it to its target");
    expected_values_.reset();
    restore_fleet_settings();
    verify();
  } catch (const Error&) {
    // A Helm that is still at work, ours or another's, could empty them again.
    try {
      const bool busy = seen_.newest() == nullptr || is_pending(seen_.newest()->status);
      if (!helm_is_running_ && !busy) restore_fleet_settings();
    } catch (const Error& error) {
      tools_.progress.say(
          fmt::format("Fleet's settings stay saved for the next run: {}", error.what()));
    }
    throw;
  }
}

void Performer::perform(const Step& step) {
  if (is_repair(step) || step.action == Action::upgrade ||
      step.action == Action::save_fleet_settings) {
    look_before_writing(step);
    tools_.progress.say(fmt::format("{}: {}", plan_.id().name, step.description));
  }
  switch (step.action) {
    case Action::pull:
    case Action::get_values: break; // Planning needed both already.
    case Action::save_fleet_settings:
      fleet_settings::save(tools_.cluster.api, plan_.id().ns);
      break;
    case Action::mark_failed:
      restate(step.revision, Status::failed, "Abandoned; marked as failed by helm-reconcile");
      break;
    case Action::mark_superseded: restate(step.revision, Status::superseded, {}); break;
    case Action::remove: remove(step.deletes); break;
    case Action::rollback: roll_back(step); break;
    case Action::upgrade: upgrade(); break;
    case Action::restore_fleet_settings: restore_fleet_settings(); break;
    case Action::verify: verify(); break;
  }
}

// The plan may be minutes old by now: the user was reading it, or an earlier release was slow.
void Performer::look_before_writing(const Step& step) {
  Cluster& cluster = tools_.cluster;
  Objects crds = step.deletes;
  std::erase_if(crds, [](const auto& entry) { return !entry.first.is_crd(); });
  ReleaseEvidence fresh{.target = plan_.evidence.target};
  look_up(fresh, crds, cluster);
  const io::Strings operations =
      is_repair(step) ? rancher_operations_on(cluster.api, plan_.id()) : io::Strings();
  // Last of the looks, so that the least time passes between it and the write.
  if (Release now = cluster.history.read(plan_.id()); !is_unchanged(seen_, now)) {
    yield_to_other_writer(std::move(now));
  }
  refuse_if_blocked(guard_against_rancher_operations(plan_.id(), operations));
  refuse_if_blocked(guard_crds(fresh, step, tools_.policy));
  io::throw_if_stop_requested();
  lock_.require_held();
}

void Performer::yield_to_other_writer(Release now) {
  seen_ = std::move(now);
  const Assessment assessment = classify(plan_.evidence.target, seen_);
  if (assessment.state == State::current) throw Overtaken{}; // NOLINT(*-exception-baseclass)
  throw Error(Fault::busy, "another writer has changed it since the plan: " + assessment.reason,
              "Run the command again when that has finished.");
}

void Performer::restate(int number, Status status, const std::string& description) {
  History& history = tools_.cluster.history;
  const bool is_newest = number == seen_.newest()->number;
  const auto revision = is_newest ? *seen_.newest() : history.read_revision(plan_.id(), number);
  if (!revision) return;
  // Until the answer is in, the write may have happened.
  const bool changed_earlier = std::exchange(changed_, true);
  const auto written = history.restate(plan_.id(), *revision, status, description);
  if (!written) {
    changed_ = changed_earlier;
    yield_to_other_writer(history.read(plan_.id()));
  } else if (is_newest) {
    seen_.revisions.back() = *written;
  }
}

void Performer::remove(const Objects& objects) {
  LiveObjects& cluster = tools_.cluster.objects;
  for (const auto& [key, object] : objects) {
    const auto live = cluster.find(key, object, plan_.id().ns);
    if (!live || owner_of(*live) != plan_.id().text() || is_kept(*live)) continue;
    changed_ = true;
    cluster.remove(key, *live, plan_.id().ns);
  }
}

void Performer::roll_back(const Step& step) {
  const Revision goal = plan_.evidence.goal.value_or(*plan_.evidence.release.base());
  const auto is_ours = [&](const Revision& made) {
    return made.number == seen_.newest()->number + 1 && made.manifest == goal.manifest;
  };
  if (plan_.evidence.goal) expected_values_ = goal.values;
  // Helm 3 fails once where the abandoned upgrade had yet to delete an object, and then succeeds.
  for (bool is_retry = false;; is_retry = true) {
    io::Process helm = tools_.helm().start_rollback(plan_.id(), goal, tools_.policy.timeout);
    const io::Exit exit = await(helm, Waiter::OnSignal::sit_it_out, is_ours);
    if (exit.succeeded()) break;
    if (is_retry || !io::contains(exit.errors, " with the name "))
      throw failure_of(exit, "rollback");
    // The next try compares with this one's manifest, and so would no longer delete these.
    look_before_writing(step);
    remove(step.deletes);
  }
}

void Performer::upgrade() {
  const Revision* deployed = seen_.deployed();
  mark_.revision = seen_.newest()->number + 1;
  mark_.previous = deployed != nullptr ? deployed->number : 0;
  expected_values_ = plan_.evidence.release.last_good()->values;
  const Upgrade upgrade{plan_.id(), mark_, tools_.policy.timeout,
                        seen_.newest()->server_side_apply};
  const auto is_ours = [&](const Revision& made) {
    const auto mark = Mark::on(made.number, made.labels);
    return mark && mark->labels() == mark_.labels();
  };

  io::Process helm = tools_.helm().start_upgrade(upgrade, *chart_, *expected_values_);
  const io::Exit exit = await(helm, Waiter::OnSignal::pass_it_on, is_ours);
  if (seen_.newest()->number == mark_.revision) mark_left_ = mark_;
  if (!exit.succeeded()) throw failure_of(exit, "upgrade");
}

// Waits for Helm, and then finds out from the history what it did, whatever it says itself.
io::Exit Performer::await(io::Process& helm, Waiter::OnSignal on_signal,
                          const std::function<bool(const Revision&)>& is_ours) {
  const bool changed_earlier = std::exchange(changed_, true);
  helm_is_running_ = true;
  io::Exit exit = waiter_.await_helm(helm, on_signal, watched_in(plan_.evidence));
  helm_is_running_ = false;
  const bool is_last_move = expected_values_.has_value();
  helm_has_succeeded_ = is_last_move && exit.succeeded();

  Release now =
      io::during(exit.succeeded() ? "after Helm succeeded"
                                  : "after Helm failed (" + mask_(helm_complaint(exit)) + ")",
                 [&] { return tools_.cluster.history.read(plan_.id()); });
  if (is_unchanged(seen_, now)) {
    changed_ = changed_earlier;
    if (!exit.succeeded()) return exit;
    throw Error(Fault::failed, "Helm reported success, but recorded no new revision",
                "Check that --helm names the real Helm.");
  }
  if (now.newest() == nullptr || lost_the_race(exit) || !is_ours(*now.newest())) {
    const bool is_upgrade = on_signal == Waiter::OnSignal::pass_it_on;
    if (exit.succeeded() && is_upgrade) refuse_lost_values(now);
    changed_ = changed_earlier || !lost_the_race(exit);
    yield_to_other_writer(std::move(now));
  }
  seen_ = std::move(now);
  // Our Helm is gone, so for once a pending revision is known to be abandoned.
  if (is_pending(seen_.newest()->status)) {
    restate(seen_.newest()->number, Status::failed,
            "Its Helm died; marked as failed by helm-reconcile");
  }
  return exit;
}

// Helm takes no expected revision, so another writer can slip in just before it starts.
void Performer::refuse_lost_values(const Release& now) const {
  if (now.newest() == nullptr) return;
  const int between = seen_.newest()->number + 1;
  const auto other = tools_.cluster.history.read_revision(plan_.id(), between);
  const bool overwritten = other && other->status == Status::superseded &&
                           !Mark::on(between, other->labels) &&
                           other->values != now.newest()->values;
  if (!overwritten) return;
  throw Error(
      Fault::failed,
      fmt::format("another writer made revision {} just before ours, with other values", between),
      fmt::format("Compare them, and set again what is missing:\n"
                  "  helm get values {} -n {} --revision {}",
                  plan_.id().name, plan_.id().ns, between));
}

void Performer::restore_fleet_settings() {
  if (plan_.has_step(Action::restore_fleet_settings)) {
    fleet_settings::restore(tools_.cluster.api, plan_.id().ns);
  }
}

void Performer::verify() {
  const Assessment assessment = classify(plan_.evidence.target, seen_);
  if (assessment.state != State::current) {
    throw Error(Fault::failed, "it is not at its target after all: " + assessment.reason);
  }
  if (expected_values_ && seen_.newest()->values != *expected_values_) {
    throw Error(
        Fault::failed, "its values are not what they were before",
        fmt::format("Nothing is lost: the earlier revisions keep theirs. See them with "
                    "`helm get values {} -n {} --revision N`, or run `helm-reconcile undo`.",
                    plan_.id().name, plan_.id().ns));
  }
  waiter_.await_workloads(parse_workloads(seen_.newest()->manifest, plan_.id().ns));
  tools_.progress.say(fmt::format("{}: revision {} is deployed at {}, and ready", plan_.id().name,
                                  seen_.newest()->number, seen_.newest()->version));
}

Findings Performer::explain_failure() { return waiter_.explain(watched_in(plan_.evidence)); }

Error Performer::failure_of(const io::Exit& exit, std::string_view deed) const {
  if (io::stop_requested()) return {Fault::interrupted, "stopped by a signal"};
  return {Fault::failed, fmt::format("helm {} failed: {}", deed, mask_(helm_complaint(exit)))};
}

} // namespace reconcile
