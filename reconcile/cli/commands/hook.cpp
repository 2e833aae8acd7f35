#include "reconcile/hook/hook.hpp"

#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

Result run_hook(Context& context) {
  context.console().stamp_lines();
  HookTimes times;
  times.grace = duration_flag("--grace", context.options().grace, times.grace);
  times.deadline = duration_flag("--deadline", context.options().deadline, times.deadline);
  if (const std::string& text = context.options().wait_for_upgrade; !text.empty())
    times.wait_for_upgrade = duration_flag("--wait-for-upgrade", text, {});

  context.given_targets(); // A mistake in them must not show only hours later.
  const auto find_targets = [&] { return context.targets(IfOutOfReach::fail); };
  auto [outcome, states, origin] = run_as_hook(find_targets, times, context.services());

  Result result{
      .text = states_text(states) + (outcome.error ? "" : "Every release is at its target.\n"),
      .diagnostics = findings_text(outcome.findings, context.command_printer()),
      .json = report_json(context, {context.cluster().api.connection().description(), origin},
                          states_json(states), outcome.findings),
      .error = outcome.error,
      .changed = outcome.changed};
  add_change_record(result.json, outcome);
  return result;
}

} // namespace

Subcommand hook_command() {
  return {.name = "hook",
          .summary = "Apply, unattended, beside a running Harvester upgrade",
          .description = "Waits until Rancher has rolled out. If Rancher will never upgrade a "
                         "release, this command upgrades it at once. For the others, it first "
                         "gives Rancher the time in --grace. It never asks. It exits 0 only when "
                         "every release that Harvester waits for is at its target.",
          .examples = "helm-reconcile hook --repo cluster\n"
                      "helm-reconcile hook --wait-for-upgrade 24h --deadline 6h",
          .flags = {flags::hook(), flags::targets(), flags::charts(), flags::cache(),
                    flags::cluster(), flags::scope(), flags::helm(), flags::settling(),
                    flags::waiting(), flags::downgrading(), flags::guards(), flags::ranchers_turn(),
                    flags::applying(), flags::output()},
          .run = run_hook};
}

} // namespace reconcile
