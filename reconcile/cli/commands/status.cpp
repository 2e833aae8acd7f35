#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

Result run_status(Context& context) {
  const TargetSet targets = context.targets();
  const bool live = context.options().from_list.empty();
  const Survey survey = live ? survey_cluster(targets, context.cluster().api,
                                              context.cluster().history, context.policy())
                             : survey_listing(targets, context.listing(), context.policy());
  const Heading heading{live ? context.cluster().api.connection().description() : "",
                        targets.origin};
  const bool other_is_stuck =
      std::ranges::count(survey.findings, FindingId("helm-pending"), &Finding::id) > 0;
  std::string closing;
  if (!survey.work_to_do)
    closing = other_is_stuck ? "The targets are reached, but another release is stuck.\n"
                             : "Every release is at its target.\n";
  if (survey.work_to_do && survey.apply_can_do_it)
    closing = "Next: " + context.command_writer()(next_command({"apply"})) + "\n";

  // The text has one closing line for all these.
  Findings shown = survey.findings;
  for (auto& finding : shown) {
    if (finding.apply_cures_it && survey.apply_can_do_it) finding.fix = {};
  }
  return {.text = blocks({heading_text(heading.cluster, heading.targets),
                          states_text(survey.summaries()),
                          findings_text(shown, context.command_writer()), closing}),
          .json = report_json(context, heading, states_json(survey.summaries()), survey.findings),
          .work_to_do = survey.work_to_do};
}

} // namespace

Subcommand status_command() {
  return {.name = "status",
          .summary = "Show deployed against wanted versions, and why an upgrade is stuck",
          .description = "Reads the cluster only: it needs no charts and no Helm.\n\n"
                         "A targets file looks like this:\n"
                         "  releases:\n"
                         "    - name: fleet\n"
                         "      version: 106.0.0+up0.12.0",
          .examples = "helm-reconcile status\n"
                      "helm-reconcile status -f harvester-release.yaml\n"
                      "helm-reconcile status --target fleet=106.0.0+up0.12.0 -o json\n"
                      "helm list -A | helm-reconcile status -f targets.yaml --from-list -",
          .flags = {flags::targets(), flags::cluster(), flags::helm(), flags::listing(),
                    flags::charts(), flags::cache(), flags::exit_code(), flags::output()},
          .run = run_status};
}

} // namespace reconcile
