#include "reconcile/cli/helm_flow.hpp"
#include "reconcile/cli/upgrade_arguments.hpp"
#include <algorithm>
#include <climits>

namespace reconcile {
namespace {

Result run_rollback(Context& context) {
  const io::Strings& operands = context.options().operands;
  const auto asked = io::parse_integer(operands.size() > 1 ? operands[1] : "0");
  if (!asked || *asked > INT_MAX)
    throw usage_error_of_helm("rollback", operands, context.helm_without_cluster());
  const auto rolling_back = [&](const Release& release, const HelmLine&, const Services& services) {
    // As in Helm, no number means the revision before the newest.
    const int number = *asked == 0 ? release.newest()->number - 1 : static_cast<int>(*asked);
    const auto read = std::ranges::find(release.revisions, number, &Revision::number);
    const auto goal = read != release.revisions.end()
                          ? *read
                          : services.cluster.history.read_revision(release.id, number);
    return goal && number > 0 ? std::optional(Change{.verb = Verb::rollback, .goal = *goal})
                              : std::nullopt;
  };
  return run_helm_line(context, operands.front(), context.helm_line(), rolling_back);
}

} // namespace

Subcommand rollback_command() {
  return {.name = "rollback",
          .operands = "RELEASE [REVISION]",
          .least_operands = 1,
          .most_operands = 2,
          .summary = "Your `helm rollback`, queued, rehearsed and guarded",
          .description = "Takes every flag of `helm rollback`, with Helm's meaning, and the flags "
                         "below. A rollback deletes what the older revision lacks, so it passes "
                         "the same guards as `upgrade`.",
          .examples = "helm-reconcile rollback web -n shop --wait\n"
                      "helm-reconcile rollback web 12 --dry-run --diff",
          .flags = flags_of_helm_line(),
          .run = run_rollback,
          .parse = parse_upgrade_arguments};
}

} // namespace reconcile
