#include "reconcile/cli/plan_flow.hpp"

namespace reconcile {
namespace {

Result run_undo(Context& context) {
  context.require_readable_scope();
  Prepared prepared = prepare_undo(context.options().only, context.services());
  const Heading heading{context.cluster().api.connection().description(), prepared.origin};
  if (context.options().dry_run)
    return show_plan(context, heading, prepared.plan, next_command({"undo"}));
  return carry_out(context, heading, std::move(prepared), next_command({"undo"}));
}

} // namespace

Subcommand undo_command() {
  return {.name = "undo",
          .summary = "Roll back what the last apply changed",
          .description = "Finds the last apply by the labels that it left in Helm's history, and "
                         "rolls its releases back in reverse order, through the same guards. A "
                         "release that someone has changed since is reported and left alone. "
                         "If the last run was a repair, nothing is rolled back.",
          .examples = "helm-reconcile undo --dry-run\n"
                      "helm-reconcile undo",
          .flags = {flags::undoing(), flags::cluster(), flags::scope(), flags::helm(),
                    flags::settling(), flags::waiting(), flags::consent(), flags::dry_run(),
                    flags::showing(), flags::guards(), flags::ranchers_turn(), flags::output()},
          .run = run_undo};
}

} // namespace reconcile
