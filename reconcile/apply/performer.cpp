#include "reconcile/apply/performer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/apply/ask_owner.hpp"
#include "reconcile/explain/refusal.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/plan/record_copies.hpp"
#include "reconcile/plan/verify.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/values.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

Command values_command(const ReleaseId& id, int revision) {
  return helm_command(
      {"get", "values", id.name, "-n", id.ns, "--revision", std::to_string(revision)});
}

bool rolls_back(const Step& step) { return step.line && step.line->rolls_back_on_failure(); }

} // namespace

Performer::Performer(const ReleasePlan& plan, const chartcache::VerifiedChart* chart, Mark mark,
                     const Services& services, const Leases& leases)
    : plan_(plan), facts_(plan.facts), chart_(chart), mark_(std::move(mark)), services_(services),
      leases_(leases), mask_(facts_.mask()), waiter_(services, plan.id(), mask_),
      seen_(facts_.release) {}

void Performer::perform() {
  try {
    for (const auto& step : plan_.steps) perform(step);
  } catch (const Overtaken&) {
    services_.progress.say(id().name + ": another writer has brought it to its target");
    helm_has_succeeded_ = false;
    tidy_up();
    verify();
  } catch (const Error&) {
    try {
      if (!helm_is_running_) tidy_up();
    } catch (const Error& error) {
      services_.progress.say(
          fmt::format("{}: the next run has to tidy up: {}", id().name, error.what()));
    }
    throw;
  }
}

void Performer::perform(const Step& step) {
  if (step.ignores_pending() || step.action == Action::upgrade || step.action == Action::mark_run ||
      step.action == Action::save_settings || step.action == Action::hold_job) {
    look_before_writing(step);
    services_.progress.say(fmt::format("{}: {}", id().name, step.description));
  }

  switch (step.action) {
    case Action::pull:
    case Action::get_values: // Planning needed these already.
    case Action::create_namespace:
    case Action::create_crds: // The release is planned again after this.
    case Action::resume_job:
    case Action::ask_owner: break; // After all releases have settled.
    case Action::hold_job:
      changed_ = true;
      hold_owner(facts_, services_);
      break;
    case Action::save_settings:
      changed_ = true;
      fleet_settings::save(services_.cluster.api, id().ns);
      break;
    case Action::mark_run:
    case Action::mark_failed:
    case Action::mark_superseded:
    case Action::copy_record:
    case Action::close_copy:
    case Action::remove_copy: edit_history(step); break;
    case Action::forget: forget(); break;
    case Action::remove: remove(step.objects); break;
    case Action::remove_hook:
    case Action::recreate: clear_away(step.objects); break;
    case Action::uninstall: uninstall(step); break;
    case Action::rollback:
    case Action::upgrade: run_helm(step); break;
    case Action::restore_settings: restore_settings(); break;
    case Action::verify: verify(); break;
  }
}

// What the steps that did not run would have put right.
void Performer::tidy_up() {
  // Another's Helm that is still at work could empty them again.
  if (seen_.newest() != nullptr && !is_pending(seen_.newest()->status)) restore_settings();
}

// The plan may be minutes old by now: the user was reading it, or an earlier release was slow.
void Performer::look_before_writing(const Step& step) {
  // After Helm only old records change, and no other writer cares about those.
  if (helm_has_succeeded_) return;

  leases_.require_held(id()); // It may wait, and what is read here has to be fresh.
  Cluster& cluster = services_.cluster;
  const bool passes_others = step.ignores_pending() || step.action == Action::mark_run;
  const io::Strings operations =
      passes_others ? running_on(id(), read_rancher_operations(cluster.api)) : io::Strings();
  const Owner::Kind owner = facts_.owner.kind;
  if (owner == Owner::Kind::helm_controller || (owner == Owner::Kind::fleet && passes_others)) {
    const Controllers controllers = ControllerReader(cluster.api).read(facts_.release);
    if (const std::string reason = why_owner_is_at_work(controllers, cluster.api.now());
        !reason.empty())
      throw Error(Fault::busy, "its owner has begun to work: " + reason,
                  "Try again when it has finished.");
  }
  // Last of the looks, so that the least time passes between it and the write.
  if (Release now = cluster.history.read(id()); !is_unchanged(seen_, now))
    yield_to_other_writer(std::move(now));
  refuse_if_blocked(guard_against_rancher_operations(id(), operations));
  io::throw_if_stop_requested();
  leases_.require_held(id());
}

void Performer::yield_to_other_writer(Release now) {
  seen_ = std::move(now);
  const Assessment assessment = classify(facts_.operation, seen_);
  // The same version is not enough for a line with values of its own.
  if (assessment.state == State::current && !facts_.is<HelmUpgrade>())
    throw Overtaken{}; // NOLINT(*-exception-baseclass)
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

void Performer::edit_history(const Step& step) {
  HistoryWriter& records = services_.cluster.records;
  const int newest = seen_.newest()->number;
  if (step.action == Action::mark_run) {
    const RepairMark mark{mark_.target_set, mark_.run, services_.cluster.api.now()};
    edit_record(step.revision, [&](const Revision& revision) {
      return records.add_labels(id(), revision, mark.labels()).has_value();
    });
  } else if (step.action == Action::mark_failed) {
    set_status(step.revision, facts_.owner.status_of_abandoned(),
               fmt::format("Abandoned; {}", failed_by_us));
  } else if (step.action == Action::mark_superseded) {
    set_status(step.revision, Status::superseded, {});
  } else if (step.action == Action::close_copy) {
    edit_record(step.copy.number, [&](const Revision& open) {
      return records.close_copy(id(), open, step.revision, step.copy).has_value();
    });
  } else if (step.action == Action::remove_copy) {
    const Revision open = *seen_.newest();
    write_history(newest - 1,
                  [&] { return open.number == step.revision && records.remove(id(), open); });
  } else {
    write_history(std::max(newest, step.copy.number),
                  [&] { return records.copy_record(id(), step.revision, step.copy).has_value(); });
  }
}

// `write` returns false if another writer came first. A record above `newest_after` is another's.
void Performer::write_history(int newest_after, const std::function<bool()>& write) {
  leases_.require_held(id());
  // Until the answer is in, the write may have happened.
  const bool changed_earlier = std::exchange(changed_, true);
  const bool is_written = write();
  if (!is_written) changed_ = changed_earlier;
  Release now = services_.cluster.history.read(id());
  if (!is_written || now.newest() == nullptr || now.newest()->number > newest_after)
    yield_to_other_writer(std::move(now));
  seen_ = std::move(now);
}

void Performer::edit_record(int number, const std::function<bool(const Revision&)>& write) {
  const int newest = seen_.newest()->number;
  const auto revision =
      number == newest ? *seen_.newest() : services_.cluster.history.read_revision(id(), number);
  if (!revision) return;
  if (number == newest) return write_history(newest, [&] { return write(*revision); });
  leases_.require_held(id());
  changed_ = true;
  if (!write(*revision))
    throw Error(Fault::busy,
                fmt::format("another writer has changed revision {} meanwhile", number));
}

void Performer::set_status(int number, Status status, const std::string& description) {
  edit_record(number, [&](const Revision& revision) {
    return revision.status == status ||
           services_.cluster.records.set_status(id(), revision, status, description).has_value();
  });
}

void Performer::remove(const Objects& objects) {
  LiveObjects& cluster = services_.cluster.objects;
  for (const auto& [key, live] : cluster.find_all(objects, id().ns)) {
    if (owner_of(live) != id().text() || is_kept(live) || is_terminating(live)) continue;
    leases_.require_held(id());
    changed_ = true;
    cluster.remove(services_.cluster.api, key, live, id().ns);
  }
}

// These very objects. Helm cannot make another of the same name until they are gone.
void Performer::clear_away(const Objects& objects) {
  using enum LiveObjects::Dependents;
  changed_ = true;
  for (const auto& [key, live] : objects) {
    services_.cluster.objects.remove(services_.cluster.api, key, live, id().ns,
                                     key.kind == "StatefulSet" ? keep : remove);
  }
  waiter_.await_gone(objects);
}

// The oldest first, so that a kill leaves the release in the state that it had.
void Performer::forget() {
  auto summaries = services_.cluster.history.summarise(id().ns, "name=" + id().name);
  for (const auto& revision : summaries[id()]) {
    leases_.require_held(id());
    changed_ = true;
    if (revision.number > seen_.newest()->number ||
        !services_.cluster.records.forget(id(), revision))
      throw Error(Fault::busy, "another writer has changed it meanwhile");
  }
  seen_ = {.id = id()};
}

void Performer::uninstall(const Step& step) {
  const auto helm = start_helm(step, HelmCall::of(step, id(), services_.policy.timeout), {});
  changed_ = helm_is_running_ = true;
  const io::Exit exit =
      waiter_.await_helm(*helm, Waiter::OnSignal::keep_waiting, watched(), longest_run_of(step));
  note_end_of(*helm);
  seen_ = services_.cluster.history.read(id());
  if (exit.succeeded()) return;
  // So that the next try need not wait for this Helm.
  if (seen_.newest() != nullptr && seen_.newest()->status == Status::uninstalling) {
    leases_.require_held(id());
    services_.cluster.records.set_status(id(), *seen_.newest(), Status::uninstalling,
                                         fmt::format("Uninstall did not finish; {}", failed_by_us));
  }
  throw failure_of(exit, name_of(step.action));
}

void Performer::run_helm(const Step& step) {
  HelmCall call = HelmCall::of(step, id(), services_.policy.timeout);
  if (step.action == Action::upgrade) {
    mark_.revision = seen_.newest()->number + 1;
    mark_.previous = seen_.revision_to_return_to();
    call.mark = mark_;
    call.wait = services_.policy.wait;
  }
  const io::Exit exit =
      await(*start_helm(step, call, {chart_, expected_values(), facts_.exact_numbers}), step);
  if (!exit.succeeded()) throw failure_of(exit, name_of(step.action));
  finish_for_helm(step);
}

std::unique_ptr<RunningHelm> Performer::start_helm(const Step& step, const HelmCall& call,
                                                   const HelmInput& input) const {
  const Revision& newest = *seen_.newest();
  RunLimits limits{.lease = leases_.id_for(id()),
                   .revision = newest.number + (call.action == Action::uninstall ? 0 : 1),
                   .newest = newest.number,
                   .newest_version = newest.resource_version};
  for (const auto& deletion : deletions_of(step, facts_)) {
    // An empty CRD passes the guard without a flag, and may have objects by now.
    if (!deletion.key.is_crd() ||
        std::ranges::count(services_.policy.deletable_crds, deletion.key.name) > 0)
      limits.deletable.insert(deletion.key);
  }
  if (step.rehearsal) limits.reads = step.rehearsal->reads;
  const Helm& helm = services_.helm();
  leases_.leave_to_keeper(id());
  try {
    return helm.start(call, input, limits, services_.cluster.api);
  } catch (...) {
    leases_.take_back(id());
    throw;
  }
}

std::optional<Mark> Performer::mark_left() const {
  const Revision* newest = seen_.newest();
  const auto mark = newest == nullptr ? std::nullopt : Mark::on(newest->number, newest->labels);
  return mark && mark->labels() == mark_.labels() ? mark : std::nullopt;
}

bool Performer::has_put_values_at_risk() const {
  return chart_ != nullptr && seen_.newest()->status == Status::failed &&
         !values_lost_by_rancher(seen_).empty();
}

// Helm reports success also when it has failed to delete an object, or to supersede a revision.
void Performer::finish_for_helm(const Step& step) {
  Objects dropped = facts_.inspection ? dropped_by(step, *facts_.inspection) : Objects();
  if (!warnings_.empty()) dropped.clear(); // The gateway has kept some, and must not be undone.
  // A chart need not render the same twice, so the record has the last word.
  if (!dropped.empty())
    dropped =
        without(dropped, manifest_of(*seen_.newest(), id(), services_.cluster.objects).objects);
  try {
    remove(dropped);
  } catch (const Error& error) {
    // The history no longer tells of these objects, so another run would not look for them.
    Fix fix("See whether these objects still exist, and delete them yourself:");
    for (const auto& [key, object] : dropped) {
      if (facts_.inspection) fix = fix + Fix{kubectl_for(key, *facts_.inspection, "get")};
    }
    throw Error(error.fault(),
                fmt::format("an object that the chart dropped may be left: {}", error.what()),
                fix.text(services_.write_command));
  }
  for (const auto& revision : std::exchange(seen_.also_deployed, {}))
    set_status(revision.number, Status::superseded, {});
}

bool Performer::is_ours(const Revision& made, const Step& step) const {
  if (step.action == Action::rollback)
    return made.number == seen_.newest()->number + 1 &&
           made.manifest == facts_.rollback_to()->manifest;
  const auto mark = Mark::on(made.number, made.labels);
  return mark && mark->labels() == mark_.labels();
}

// Waits for Helm, and then finds out from the history what it did, whatever it says itself.
io::Exit Performer::await(RunningHelm& helm, const Step& step) {
  const bool is_upgrade = step.action == Action::upgrade;
  const bool changed_earlier = std::exchange(changed_, true);
  helm_is_running_ = true;
  Objects awaited = watched();
  // Helm waits for its hooks in any case.
  if (!services_.policy.wait)
    std::erase_if(awaited, [](const auto& each) { return each.first.kind != "Job"; });
  io::Exit exit = waiter_.await_helm(
      helm, is_upgrade ? Waiter::OnSignal::forward : Waiter::OnSignal::keep_waiting, awaited,
      longest_run_of(step));
  note_end_of(helm);
  helm_has_succeeded_ = exit.succeeded();
  const bool has_lost = !exit.succeeded() && lost_the_race(exit.errors);
  if (!has_lost) helm_exit_ = exit;

  Release now =
      io::during(exit.succeeded() ? "after Helm succeeded"
                                  : "after Helm failed (" + mask_(helm_error_text(exit)) + ")",
                 [&] { return services_.cluster.history.read(id()); });
  // With --atomic, Helm uninstalls what it could not install.
  if (facts_.installs() && rolls_back(step) && !exit.succeeded() && now.newest() == nullptr)
    return exit;
  if (is_unchanged(seen_, now)) {
    changed_ = changed_earlier;
    if (!exit.succeeded()) return exit;
    throw Error(Fault::failed, "Helm reported success, but recorded no new revision",
                "Check that --helm names the real Helm.");
  }
  const bool has_rolled_back = !exit.succeeded() && rolls_back(step) && now.newest() != nullptr &&
                               now.newest()->number == mark_.revision + 1 &&
                               is_rollback(*now.newest());
  if (now.newest() == nullptr || has_lost || !(has_rolled_back || is_ours(*now.newest(), step))) {

    changed_ = changed_earlier || !has_lost;
    yield_to_other_writer(std::move(now));
  }
  seen_ = std::move(now);
  end_failed_revision();
  return exit;
}

void Performer::note_end_of(const RunningHelm& helm) {
  helm_is_running_ = false;
  leases_.take_back(id());
  for (const auto& sentence : helm.kept_data())
    warnings_.push_back({.id = "data-kept",
                         .severity = Severity::warning,
                         .subject = id().text(),
                         .message = sentence,
                         .fix = "Delete it yourself if it is not needed."});
}

// Our Helm is gone, so for once a pending revision is known to be abandoned.
void Performer::end_failed_revision() {
  const Revision& ours = *seen_.newest();
  // Where only Helm itself has made it failed, and no controller is known, that stands.
  const bool is_as_plain_helm = facts_.is<HelmUpgrade>() &&
                                !has_step(plan_.steps, Action::mark_failed) &&
                                !is_pending(ours.status);
  const bool may_fail = is_as_plain_helm ? !facts_.owner.uninstalls_failed_release()
                                         : !facts_.owner.may_uninstall_failed_release();
  if (is_pending(ours.status)) {
    set_status(ours.number, may_fail ? Status::failed : Status::superseded,
               fmt::format("{} did not finish; {}",
                           ours.status == Status::pending_rollback ? "Rollback" : "Upgrade",
                           failed_by_us));
  } else if (ours.status == Status::failed && !may_fail) {
    set_status(ours.number, Status::superseded, {}); // helm-controller upgrades such a release.
  }
}

void Performer::restore_settings() {
  if (!has_step(plan_.steps, Action::restore_settings)) return;
  const auto config_map = fleet_settings::read(services_.cluster.api, id().ns);
  if (!config_map || !fleet_settings::patch_to_restore(*config_map)) return;
  leases_.require_held(id());
  changed_ = true;
  fleet_settings::restore(services_.cluster.api, id().ns);
}

void Performer::verify() {
  if (facts_.move == Move::uninstall && facts_.inspection)
    return waiter_.await_gone(dropped_by(*last_helm_step(plan_.steps), *facts_.inspection));
  const Assessment assessment = classify(facts_.operation, seen_);
  if (assessment.state != State::current) {
    throw Error(Fault::failed, "it is not at its target after all: " + assessment.reason);
  }
  if (helm_has_succeeded_ && seen_.newest()->values != expected_values()) {
    if (facts_.is<HelmUpgrade>()) {
      throw Error(Fault::failed, "its values are not those that were rehearsed",
                  "A file of values has changed during the run. Run the command again.");
    }
    throw Error(Fault::failed, "its values are not what they were before",
                Fix{"Nothing is lost: the earlier revision still has them. To see them:",
                    values_command(id(), facts_.release.last_good()->number)}
                    .text(services_.write_command));
  }
  const Objects workloads = parse_workloads(seen_.newest()->manifest, id().ns);
  if (services_.policy.wait)
    waiter_.await_ready(workloads, seen_.newest()->created.value_or(io::Time()));
  if (helm_has_succeeded_) verify_objects_of(*last_helm_step(plan_.steps));
  if (services_.policy.wait) {
    settling_ = workloads;
  } else {
    services_.progress.say(
        fmt::format("{}: revision {} is deployed at {}; its workloads were not checked {}",
                    id().name, seen_.newest()->number, seen_.newest()->version,
                    facts_.is<HelmUpgrade>() ? "(--wait does that)" : "(--no-wait)"));
  }
}

void Performer::verify_objects_of(const Step& step) {
  if (!facts_.inspection) return;
  LiveObjects& cluster = services_.cluster.objects;
  if (!facts_.inspection->unknown_kinds.empty()) cluster.forget_discovery();
  const Objects recorded = manifest_of(*seen_.newest(), id(), cluster).objects;
  refusals_ =
      verify_objects(*facts_.inspection, step, recorded, cluster.find_all(recorded, id().ns));
  if (!refusals_.empty())
    throw Error(Fault::failed, "its live objects are not those of the new revision");
}

// Helm's --timeout runs anew for each hook and for the wait, and again in a rollback of its own.
// It bounds no API call, so a short one in the user's own line is no limit for the whole run.
io::Duration Performer::longest_run_of(const Step& step) const {
  const Policy& policy = services_.policy;
  const int waits = std::max(3, static_cast<int>(facts_.hooks_of(step).size()) + 1);
  const io::Duration each = step.line ? std::max(policy.timeout, Policy().timeout) : policy.timeout;
  return ((rolls_back(step) ? 2 : 1) * waits * each) + policy.request_timeout;
}

// What Helm waits for: its objects, and the Jobs among its hooks.
Objects Performer::watched() const {
  const Step* step = last_helm_step(plan_.steps);
  if (facts_.move == Move::forget || facts_.move == Move::unlock) return {};
  if (!facts_.inspection || step == nullptr)
    return parse_workloads(facts_.release.newest()->manifest, id().ns);
  Objects objects = facts_.inspection->wanted.objects;
  std::erase_if(objects,
                [](const auto& each) { return each.first.kind == "Job" || each.first.is_crd(); });
  for (const auto& hook : facts_.hooks_of(*step)) {
    if (hook.key.kind == "Job") objects.emplace(hook.key, hook.object);
  }
  return objects;
}

const io::Value& Performer::expected_values() const {
  const Revision* to =
      facts_.is<HelmUpgrade>() ? revision_of(facts_.operation) : facts_.rollback_to();
  return (to != nullptr ? to : facts_.release.last_good())->values;
}

void Performer::settle() {
  if (!settling_) return;
  waiter_.await_settled(*settling_);
  services_.progress.say(fmt::format("{}: revision {} is deployed at {}, and ready", id().name,
                                     seen_.newest()->number, seen_.newest()->version));
}

// After a refusal, workloads that are not ready are only its effect.
Findings Performer::explain_failure() {
  if (!refusals_.empty()) return refusals_;
  return waiter_.explain(settling_.value_or(watched()));
}

Error Performer::failure_of(const io::Exit& exit, std::string_view action) {
  if (io::stop_requested()) return {Fault::interrupted, "stopped by a signal"};
  const std::string complaint = mask_(helm_error_text(exit));
  const auto cause = cause_id(helm_error_text(exit));
  if (cause || !failed_while_waiting(exit)) {
    refusals_ = {{.id = cause.value_or(FindingId("helm-error")),
                  .severity = cause ? Severity::blocker : Severity::warning,
                  .subject = id().text(),
                  .message = fmt::format("Helm's {} {}.", action, cause ? "was refused" : "failed"),
                  .evidence = complaint}};
  }
  return {Fault::failed, fmt::format("helm {} failed: {}", action, complaint)};
}

} // namespace reconcile
