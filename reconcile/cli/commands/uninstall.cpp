#include "reconcile/cli/helm_flow.hpp"
#include "reconcile/cli/upgrade_arguments.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

std::optional<Change> uninstalling(const Release& release, const HelmLine& /*line*/,
                                   const Services& /*services*/) {
  if (release.newest()->number == 0) return std::nullopt;
  return Change{.verb = Verb::uninstall, .goal = *release.newest()};
}

Result then(const Result& first, Result second) {
  second.text = blocks({first.text, second.text});
  second.diagnostics = blocks({first.diagnostics, second.diagnostics});
  second.work_to_do = second.work_to_do || first.work_to_do;
  second.changed = second.changed || first.changed;
  for (const char* list : {"releases", "findings"}) {
    io::Value all = first.json[list];
    for (const auto& item : second.json[list].items()) all.append(item);
    if (!all.is_null()) second.json.edit(list) = std::move(all);
  }
  return second;
}

// One after the other, and like Helm it stops at the first that fails.
Result run_uninstall(Context& context) {
  Result result;
  for (const auto& release : context.options().operands) {
    result = then(result, run_helm_line(context, release, context.helm_line(), uninstalling));
    if (result.error) break;
  }
  return result;
}

} // namespace

Subcommand uninstall_command() {
  return {.name = "uninstall",
          .operands = "RELEASE...",
          .least_operands = 1,
          .most_operands = SIZE_MAX,
          .summary = "Your `helm uninstall`, queued, rehearsed and guarded",
          .description = "Takes every flag of `helm uninstall`, with Helm's meaning, and the flags "
                         "below. It is refused if it would delete data that no flag names.",
          .examples = "helm-reconcile uninstall web -n shop\n"
                      "helm-reconcile uninstall web -n test --allow-deletion 'pvc/*'",
          .flags = flags_of_helm_line(),
          .run = run_uninstall,
          .parse = parse_upgrade_arguments};
}

} // namespace reconcile
