#include "reconcile/cli/helm_flow.hpp"
#include "reconcile/cli/upgrade_arguments.hpp"
#include "reconcile/helm/generated_name.hpp"

namespace reconcile {
namespace {

Result run_install(Context& context) {
  const io::Strings& operands = context.options().operands;
  const HelmLine& line = context.helm_line();
  const auto installing = [](const Release& release, auto&&...) {
    return deploying_chart(release, true);
  };
  if (operands.size() == 2) return run_helm_line(context, operands.front(), line, installing);
  // Helm would make up another name each time it runs.
  return run_helm_line(context, generated_name(line, context.helm_without_cluster()),
                       line.without({"--generate-name", "--name-template"}), installing);
}

} // namespace

Subcommand install_command() {
  return {.name = "install",
          .operands = "[RELEASE] CHART",
          .least_operands = 1,
          .most_operands = 2,
          .summary = "Your `helm install`, queued, rehearsed and guarded",
          .description = "Takes every flag of `helm install`, with Helm's meaning, and the flags "
                         "below. It works as `upgrade` does.",
          .examples = "helm-reconcile install web ./chart -n shop --create-namespace --wait",
          .flags = flags_of_helm_line(),
          .run = run_install,
          .parse = parse_upgrade_arguments};
}

} // namespace reconcile
