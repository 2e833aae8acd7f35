#include "reconcile/cli/plan_flow.hpp"

namespace reconcile {
namespace {

Result run_apply(Context& context) {
  if (context.options().dry_run) return run_plan(context);
  if (context.options().detailed_exitcode) {
    throw io::Error(io::Fault::usage, "--detailed-exitcode needs --dry-run here",
                    "With -o json, `changed` tells whether anything was done.");
  }
  const TargetSet targets = context.targets();
  Prepared prepared = prepare_upgrade(targets, context.services());
  return carry_out(context, {context.cluster().api.connection().description(), targets.origin},
                   std::move(prepared), next_command({"apply"}));
}

} // namespace

Subcommand apply_command() {
  return {.name = "apply",
          .summary = "Show the plan, ask once, run it and check the result",
          .description = "Upgrades each release to its target, and keeps its values. If a stopped "
                         "Helm has left a pending revision, it clears that first. Nothing changes "
                         "unless every release passes every guard.",
          .examples = "helm-reconcile apply\n"
                      "helm-reconcile apply -f harvester-release.yaml --repo cluster\n"
                      "helm-reconcile apply --target fleet=106.0.0+up0.12.0 --offline --yes",
          .flags = {flags::targets(), flags::charts(), flags::cache(), flags::cluster(),
                    flags::scope(), flags::helm(), flags::settling(), flags::waiting(),
                    flags::consent(), flags::dry_run(), flags::showing(), flags::downgrading(),
                    flags::upgrading(), flags::guards(), flags::ranchers_turn(), flags::applying(),
                    flags::exit_code(), flags::output()},
          .run = run_apply};
}

} // namespace reconcile
