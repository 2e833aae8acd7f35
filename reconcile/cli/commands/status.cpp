#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/plan/obstacles.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

Result run_status(Context& context) {
  const TargetSet targets = context.targets();
  const bool live = context.options().from_list.empty();
  Survey survey = live ? survey_cluster(targets, context.cluster(), context.policy())
                       : survey_listing(targets, context.listing(), context.policy());
  context.aim_fixes(survey.plan.findings);
  const Heading heading{live ? context.cluster().api.connection().description() : "",
                        targets.origin};
  Result result{.json = plan_json(heading, survey.plan, Detail::states),
                .work_to_do = survey.work_to_do};

  std::string closing = survey.work_to_do ? "" : "Every release is at its target.\n";
  if (survey.work_to_do && survey.apply_can_do_it)
    closing = "Next: " + context.next_command("apply") + "\n";
  for (auto& finding : survey.plan.findings) {
    // Either that line is the fix for them all, or `apply` would be refused for now.
    if (finding.fix == run_apply)
      finding.fix =
          survey.apply_can_do_it ? "" : "`apply` cures this, once the other blockers are gone.";
  }
  result.text = blocks({heading_text(heading.cluster, heading.targets), states_text(survey.plan),
                        findings_text(survey.plan.findings), closing});
  return result;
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
