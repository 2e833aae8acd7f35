#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

bool has_pending_release(const Survey& survey) {
  return std::ranges::count(survey.findings, FindingId("helm-pending"), &Finding::id) > 0;
}

Survey survey_view(const TargetSet& targets, Context& context) {
  const ClusterView view = context.view();
  if (targets.targets.empty() && !context.options().from_dump.empty()) {
    throw io::Error(io::Fault::input,
                    "the dump has no record of any target's release, and no App for one",
                    "Add the output of `kubectl get apps.catalog.cattle.io -A -o yaml`. `doctor` "
                    "checks the rest of the dump.");
  }
  Survey survey = survey_cluster(targets, view.reader, view.history, context.policy());
  append(survey.findings, view.limits);
  if (context.options().from_dump.empty() && (survey.work_to_do || has_pending_release(survey)))
    append(survey.findings, context.check_for_helm());
  return survey;
}

std::string all_done(const Survey& survey, const Options& options) {
  const bool other_is_stuck = std::ranges::any_of(survey.findings, [](const Finding& each) {
    return each.id == "helm-pending" && each.severity != Severity::note;
  });
  const std::string state = other_is_stuck ? "stuck" : "pending";
  if (!options.from_dump.empty())
    return has_pending_release(survey)
               ? "The releases in the table were at their targets, but another was " + state + ".\n"
               : "The releases in the table were at their targets.\n";
  return has_pending_release(survey)
             ? "The targets are reached, but another release is " + state + ".\n"
             : "Every release is at its target.\n";
}

Result run_status(Context& context) {
  const TargetSet targets = context.targets();
  const bool is_listing = !context.options().from_list.empty();
  const Survey survey = is_listing ? survey_listing(targets, context.listing(), context.policy())
                                   : survey_view(targets, context);
  const Heading heading{is_listing ? "" : context.view().description, targets.origin};
  std::string closing = survey.work_to_do ? "" : all_done(survey, context.options());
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
                      "helm-reconcile status --from-dump supportbundle.zip\n"
                      "helm list -A | helm-reconcile status -f targets.yaml --from-list -",
          .flags = {flags::targets(), flags::cluster(), flags::scope(), flags::helm(),
                    flags::listing(), flags::dump(), flags::unlisted(flags::charts()),
                    flags::unlisted(flags::cache()), flags::exit_code(), flags::output()},
          .run = run_status};
}

} // namespace reconcile
