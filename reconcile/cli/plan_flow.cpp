#include "reconcile/cli/plan_flow.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/apply/execute.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

io::Value plan_json(const Context& context, const Heading& heading, const Plan& plan) {
  return report_json(context, heading, releases_json(plan, context.options().diff), plan.findings);
}

// Splits findings between the result and its diagnostics, and ends it as their blockers demand.
void add_findings(const Context& context, Result& result, const Findings& findings) {
  Findings blockers;
  Findings others;
  for (const auto& finding : findings) {
    (finding.severity == Severity::blocker ? blockers : others).push_back(finding);
  }
  result.text = blocks({result.text, findings_text_gravest_last(others, context.command_printer(),
                                                                context.options().verbose)});
  result.diagnostics = findings_text(blockers, context.command_printer());
  if (const Finding* blocker = deciding_blocker(blockers)) {
    result.error =
        Error(blocker->fault, fmt::format("stopped by {}; nothing in the cluster was changed",
                                          io::counted(blockers.size(), "blocker")));
    // The message of a pending revision has its age, and would look new each time.
    if (blocker->id != "helm-pending") result.busy_with = blocker->message;
  }
}

std::optional<Error> ask_for_consent(const Context& context, const Heading& heading,
                                     const Plan& plan) {
  if (!Console::can_ask()) {
    return Error(Fault::usage,
                 "there is no terminal to ask for confirmation, so nothing was changed",
                 "Read the plan, then add --yes.");
  }
  const auto count = std::ranges::count_if(
      plan.releases, [](const ReleasePlan& each) { return !each.steps.empty(); });
  const std::string question = fmt::format(
      "Change {} on {}?", io::counted(static_cast<std::size_t>(count), "release"), heading.cluster);
  // The plan may have scrolled away by now.
  context.console().print_error(summary_text(plan) + "\n");
  if (context.console().confirm(question)) return std::nullopt;
  return Error(Fault::interrupted, "not confirmed, so nothing was changed");
}

Error with_next_steps(const Error& error, const Context& context, const RunResult& outcome,
                      const Command& command) {
  Command dry_run = command;
  dry_run.words.emplace_back("--dry-run");
  const std::string unchanged = outcome.changed ? "" : "Nothing was changed. ";
  Fix ways = outcome.retry_can_succeed
                 ? Fix{error.remedy(),
                       unchanged + (outcome.changed ? "To continue:" : "To try again:"), command}
                 : Fix{error.remedy(),
                       unchanged +
                           "Another try would fail in the same way. Fix the cause, and check with:",
                       dry_run};
  if (std::ranges::count(outcome.findings, FindingId("pvc-unbound"), &Finding::id) > 0)
    ways = ways + "If the claim is bound only later, when a pod uses it, add --no-wait.";
  if (outcome.can_be_undone) ways = ways + Fix{"To go back instead:", next_command({"undo"})};
  return {error.fault(), error.what(), ways.text(context.command_printer())};
}

Result run_steps(Context& context, const Heading& heading, Prepared& prepared,
                 const Command& command) {
  const RunResult outcome = execute(prepared, context.services());
  append(prepared.plan.findings, outcome.findings);
  Result result{.text = "\n" + states_text(prepared.plan.summaries()),
                .diagnostics = findings_text(outcome.findings, context.command_printer()),
                .json = plan_json(context, heading, prepared.plan),
                .changed = outcome.changed};
  add_change_record(result.json, outcome);
  if (outcome.error) {
    result.error = with_next_steps(*outcome.error, context, outcome, command);
  } else {
    result.text += "\nDone.\n";
  }
  return result;
}

} // namespace

io::Value report_json(const Context& context, const Heading& heading, io::Value releases,
                      const Findings& findings) {
  return io::Value::map({{"cluster", heading.cluster.empty() ? io::Value() : heading.cluster},
                         {"targetsFrom", heading.targets},
                         {"releases", std::move(releases)},
                         {"findings", findings_json(findings, context.command_printer())}});
}

void add_change_record(io::Value& json, const RunResult& outcome) {
  json.append("changed", outcome.changed);
  if (!outcome.record) return;
  const auto& [user, started, finished] = *outcome.record;
  json.append("user", user.empty() ? io::Value() : user);
  json.append("startedAt", io::format_time(started));
  json.append("finishedAt", io::format_time(finished));
}

Result describe_plan(const Context& context, const Heading& heading, const Plan& plan) {
  const std::string targets = heading.targets == origin_of_a_repair ? "" : heading.targets;
  Result result{.text = blocks({heading_text(heading.cluster, targets),
                                states_text(plan.summaries()), steps_text(plan), diff_text(plan)}),
                .json = plan_json(context, heading, plan),
                .work_to_do = plan.changes_something()};
  add_findings(context, result, plan.findings);
  const bool stays_stuck =
      std::ranges::count(plan.findings, FindingId("owner-gave-up"), &Finding::id) > 0;
  if (!result.error && !plan.has_steps()) {
    result.text = blocks(
        {result.text,
         stays_stuck ? "Nothing was changed, and its controller is stuck. Follow the Fix above.\n"
                     : "Nothing to do.\n"});
  }
  if (context.format() == Format::markdown)
    result.text = plan_markdown(plan, heading.cluster, context.command_printer());
  return result;
}

Result show_plan(Context& context, const Heading& heading, const Plan& plan,
                 const Command& command) {
  Result result = describe_plan(context, heading, plan);
  if (context.format() == Format::markdown) return result;
  if (result.error) {
    // Otherwise a plan that is saved to a file would look ready to run.
    result.text = blocks({result.text, blocked_text(blockers_in(plan.findings)) +
                                           " The details are on standard error.\n"});
  } else if (result.work_to_do) {
    result.text =
        blocks({result.text, fmt::format("Next: {}\n", context.command_printer()(command))});
  }
  return result;
}

Result carry_out(Context& context, const Heading& heading, Prepared prepared,
                 const Command& command) {
  if (context.options().yes || !prepared.plan.has_steps() ||
      deciding_blocker(prepared.plan.findings) != nullptr)
    return carry_out_unasked(context, heading, std::move(prepared), command);
  Result result = describe_plan(context, heading, prepared.plan);
  add_change_record(result.json, {});
  const std::string shown = std::exchange(result.text, {}) + "\n";
  if (context.format() == Format::text) {
    context.console().print(shown);
  } else {
    context.console().print_error(shown);
  }
  result.error = ask_for_consent(context, heading, prepared.plan);
  return result.error ? result : run_steps(context, heading, prepared, command);
}

Result carry_out_unasked(Context& context, const Heading& heading, Prepared prepared,
                         const Command& command) {
  Result result = describe_plan(context, heading, prepared.plan);
  add_change_record(result.json, {});
  if (result.error || !result.work_to_do) return result;
  if (context.format() == Format::text) context.console().print(result.text + "\n");
  return run_steps(context, heading, prepared, command);
}

Queue queue_for(const ReleaseId& id, const Context& context, const Services& services) {
  const bool is_given = !context.options().queue_timeout.empty();
  return {id, is_given ? std::optional(services.policy.queue_timeout) : std::nullopt, services};
}

Result in_turn(Queue& queue, const std::function<Result(Release)>& attempt) {
  for (bool changed = false;;) {
    Result result;
    try {
      result = attempt(queue.await_turn());
    } catch (const Error& error) {
      result.error = error;
    }
    result.changed = changed = changed || result.changed;
    if (!result.error || result.error->fault() != Fault::busy ||
        !queue.pause(result.busy_with.empty() ? "another program changed the release first"
                                              : result.busy_with))
      return result;
  }
}

} // namespace reconcile
