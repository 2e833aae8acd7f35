#include "reconcile/cli/helm_flow.hpp"
#include "reconcile/cli/upgrade_arguments.hpp"

namespace reconcile {
namespace {

Result run_upgrade(Context& context) {
  return run_helm_line(
      context, context.options().operands.front(), context.helm_line(),
      [](const Release& release, auto&&...) { return deploying_chart(release, false); });
}

} // namespace

Subcommand upgrade_command() {
  return {
      .name = "upgrade",
      .operands = "RELEASE CHART",
      .least_operands = 2,
      .most_operands = 2,
      .summary = "Your `helm upgrade`, queued, rehearsed and guarded",
      .description =
          "Takes every flag of `helm upgrade`, with Helm's meaning, and the flags below. It "
          "waits for its turn, and ends a pending state as `unlock` does. Then it rehearses your "
          "command, and refuses it if it would delete data or stop halfway. Otherwise it runs "
          "Helm, with Helm's own output. It asks nothing.\n\n"
          "--dry-run prints the plan as text, -o json or -o markdown. Without --dry-run, -o is "
          "Helm's.",
      .examples = "helm-reconcile upgrade --install web ./chart -n shop -f prod.yaml --wait\n"
                  "helm-reconcile upgrade web ./chart -f prod.yaml --dry-run -o markdown",
      .flags = flags_of_helm_line(),
      .run = run_upgrade,
      .parse = parse_upgrade_arguments};
}

} // namespace reconcile
