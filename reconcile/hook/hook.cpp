#include "reconcile/hook/hook.hpp"

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/doctor/rancher.hpp"
#include "reconcile/hook/decision.hpp"
#include "reconcile/hook/harvester_rollback.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/targets/discover.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;
using io::Error;
using io::Fault;

// The pause between checks grows with the wait, so a long one costs the API server little.
constexpr io::Duration shortest_pause = 500ms;
constexpr io::Duration longest_pause = 10s;
constexpr io::Duration reminder_interval = 1min;
// Long enough for Harvester to check three times.
constexpr io::Duration shortest_turn_for_harvester = 15s;

constexpr std::string_view next_try = "the next try, after this error: ";

std::string next_try_after(const Error& error) { return std::string(next_try) + error.what(); }

bool may_end_by_itself(Fault fault) { return fault == Fault::busy || fault == Fault::connection; }

class HookRun {
 public:
  HookRun(const std::function<TargetSet()>& find_targets, const HookTimes& times,
          const Services& services)
      : find_targets_(find_targets), times_(times), services_(services) {}

  HookResult run() {
    try {
      if (times_.wait_for_upgrade) await_upgrade(*times_.wait_for_upgrade);
      while (const auto awaited = try_once()) wait(*awaited);
    } catch (const Error& error) {
      result_.outcome.error = error;
    }
    return std::move(result_);
  }

 private:
  void await_upgrade(io::Duration longest) {
    while (true) {
      std::string awaited = "a Harvester upgrade to start";
      try {
        if (is_upgrade_running(services_.cluster.api)) break;
      } catch (const Error& error) {
        if (error.fault() != Fault::connection) throw;
        awaited = next_try_after(error);
      }
      pause_within(longest, awaited, "Run this again, or raise --wait-for-upgrade.");
    }
    has_seen_upgrade_ = true;
    since_start_ = since_rollout_ = {};
  }

  void note_change(const RunResult& outcome) {
    RunResult& all = result_.outcome;
    all.changed = all.changed || outcome.changed;
    if (!all.record) all.record = outcome.record;
    if (all.record && outcome.record) all.record->finished = outcome.record->finished;
  }

  // What there is to wait for; nothing once the work is done.
  std::optional<std::string> try_once() {
    try {
      return look_and_act();
    } catch (const Error& error) {
      if (error.fault() != Fault::connection) throw;
      return next_try_after(error);
    }
  }

  std::optional<std::string> refresh_targets() {
    if (!targets_.rancher_version.empty()) return std::nullopt;
    try {
      targets_ = find_targets_();
    } catch (const Error& error) {
      if (error.fault() != Fault::busy) throw;
      has_seen_upgrade_ = true;
      return fmt::format("the targets: {}", error.what());
    }
    // The old Rancher's settings are met, of course, and are not what the `hook` command was
    // started for.
    if (has_seen_upgrade_ && targets_.ranchers_settings)
      return "a new upgrade, since the last one has ended early";
    return std::nullopt;
  }

  std::optional<std::string> look_and_act() {
    if (auto awaited = refresh_targets()) return awaited;
    if (std::exchange(result_.origin, targets_.origin) != targets_.origin)
      services_.progress.say("Targets: " + targets_.origin);
    const Survey survey = survey_cluster(targets_, services_.cluster.api, services_.cluster.history,
                                         services_.policy);
    result_.states = survey.summaries();
    result_.outcome.findings = survey.findings;
    if (survey.is_outdated())
      throw Error(Fault::refused, "the targets are outdated; nothing in the cluster was changed");

    const bool without_rancher = rancher::is_out_of_scope(services_.policy.scope);
    const std::string unready =
        services_.policy.ignore_rancher || without_rancher
            ? ""
            : why_rancher_is_unready(services_.cluster.api, targets_.rancher_version);
    if (!unready.empty()) since_rollout_ = since_rollback_due_ = {};
    HookDecision decision =
        decide(survey, without_rancher || since_rollout_.elapsed() >= times_.grace, acted_on_);
    // While Rancher rolls out, its settings may still be the old one's.
    if (decision.passes && (unready.empty() || !targets_.ranchers_settings)) {
      if (unready.empty()) restore_after_killed_run();
      return std::nullopt;
    }
    if (!unready.empty()) return "Rancher to roll out: " + io::replace_all(unready, "\n", "; ");
    // A failed upgrade is not tried again, but the release may have reached its target anyway.
    if (failure_) throw Error(*failure_);
    const HarvesterRollbacks rollbacks = forecast_rollbacks(survey, targets_.harvester);
    if (is_harvesters_turn(rollbacks) && rollbacks.next)
      return "Harvester to roll back the pending revision of " + rollbacks.next->name;
    for (const auto& id : rollbacks.later) decision.due.erase(id);
    return decision.due.empty() ? decision.waiting_for : act(decision, survey);
  }

  // The turn ends, since Harvester may have used its one rollback, or skipped its waits.
  bool is_harvesters_turn(const HarvesterRollbacks& rollbacks) {
    const bool is_new = std::exchange(next_rollback_, rollbacks.next) != rollbacks.next;
    if (is_new || !rollbacks.is_due) since_rollback_due_ = {};
    return rollbacks.next &&
           since_rollback_due_.elapsed() < std::max(times_.grace, shortest_turn_for_harvester);
  }

  // Webhooks restart during an upgrade, Rancher's own among them.
  bool may_be_restarting_webhook(const Finding* blocker) {
    if (blocker == nullptr || blocker->id != "webhook-no-endpoints") {
      since_webhook_died_.reset();
      return false;
    }
    if (!since_webhook_died_) since_webhook_died_.emplace();
    return since_webhook_died_->elapsed() < times_.grace;
  }

  std::string act(const HookDecision& decision, const Survey& survey) {
    TargetSet due = targets_;
    due.keep_only(decision.due);
    Prepared prepared;
    try {
      prepared = prepare_upgrade(due, services_);
    } catch (const Error& error) {
      if (error.fault() != Fault::busy) throw;
      return next_try_after(error);
    }
    const Finding* blocker = deciding_blocker(prepared.plan.findings);
    const bool webhook_may_return = may_be_restarting_webhook(blocker);
    if (blocker != nullptr) {
      result_.outcome.findings = prepared.plan.findings;
      const bool rancher_may_manage = io::is_refusal(blocker->fault) && !decision.rancher_never;
      if (may_end_by_itself(blocker->fault) || rancher_may_manage || webhook_may_return)
        return fmt::format("the end of {} on {}", blocker->id.name(), blocker->subject);
      // The plan has advice for each release. The survey has one command for all of them.
      if (survey.forced_apply) result_.outcome.findings = survey.findings;
      const Fix fix =
          survey.forced_apply ? way_past_release_file(*survey.forced_apply) : blocker->fix;
      throw Error(blocker->fault, blocker->subject + ": " + blocker->message,
                  fix.text(services_.print_command));
    }
    for (const auto& finding : prepared.plan.findings) {
      services_.progress.say(
          fmt::format("{}: {}: {}", name_of(finding.severity), finding.subject, finding.message));
    }
    const RunResult outcome = execute(prepared, services_);
    for (const auto& now : prepared.plan.summaries())
      *std::ranges::find(result_.states, now.id, &ReleaseSummary::id) = now;
    result_.outcome.findings.clear();
    note_change(outcome);
    acted_on_.insert(outcome.upgraded.begin(), outcome.upgraded.end());
    for (const auto& finding : outcome.findings) {
      services_.progress.say(
          fmt::format("{}: {} {}", finding.subject, finding.message, finding.evidence));
    }
    if (outcome.error && outcome.error->fault() == Fault::interrupted) throw Error(*outcome.error);
    if (outcome.error && !may_end_by_itself(outcome.error->fault())) failure_ = outcome.error;
    return outcome.error ? next_try_after(*outcome.error) : "";
  }

  // Harvester's waits pass even if this fails.
  void restore_after_killed_run() {
    try {
      Prepared prepared = prepare_upgrade(targets_, services_);
      std::erase_if(prepared.plan.releases, [](const ReleasePlan& release) {
        return !release.facts.stays() || !has_step(release.steps, Action::restore_settings);
      });
      if (prepared.plan.releases.empty() || deciding_blocker(prepared.plan.findings) != nullptr)
        return;
      const RunResult outcome = execute(prepared, services_);
      note_change(outcome);
      if (outcome.error) throw Error(*outcome.error);
    } catch (const Error& error) {
      services_.progress.say(fmt::format("Could not restore the saved settings: {}", error.what()));
    }
  }

  void wait(const std::string& awaited) {
    if (awaited.empty()) return;
    pause_within(times_.deadline, awaited,
                 {"Raise --deadline, or see why it waits:", next_command({"status"})});
  }

  void pause_within(io::Duration limit, const std::string& awaited, const Fix& if_too_late) {
    const io::Duration left = limit - since_start_.elapsed();
    if (left <= 0ms) {
      throw Error(
          Fault::busy,
          fmt::format("gave up after {}, waiting for {}", io::format_duration(limit), awaited),
          if_too_late.text(services_.print_command));
    }
    const io::Duration pause =
        std::min(left, std::clamp(since_start_.elapsed() / 20, shortest_pause, longest_pause));
    if (std::exchange(awaited_, awaited) != awaited ||
        since_report_.elapsed() >= reminder_interval) {
      services_.progress.say(
          awaited.starts_with(next_try)
              ? fmt::format("Trying again in {}: {}",
                            io::format_duration(std::chrono::ceil<std::chrono::seconds>(pause)),
                            awaited.substr(next_try.size()))
              : "Waiting for " + awaited);
      since_report_ = {};
    }
    io::pause_for(pause);
  }

  const std::function<TargetSet()>& find_targets_;
  const HookTimes& times_;
  const Services& services_;
  TargetSet targets_;
  HookResult result_;
  std::multiset<ReleaseId> acted_on_;
  bool has_seen_upgrade_ = false;
  std::optional<Error> failure_;
  std::string awaited_;
  std::optional<ReleaseId> next_rollback_;
  std::optional<io::Stopwatch> since_webhook_died_;
  io::Stopwatch since_rollback_due_;
  io::Stopwatch since_start_;
  io::Stopwatch since_rollout_;
  io::Stopwatch since_report_;
};

} // namespace

HookResult run_as_hook(const std::function<TargetSet()>& find_targets, const HookTimes& times,
                       const Services& services) {
  return HookRun(find_targets, times, services).run();
}

} // namespace reconcile
