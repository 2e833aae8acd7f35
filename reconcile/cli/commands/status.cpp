#include <algorithm>

#include <fmt/core.h>

#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/layout.hpp"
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

Findings findings_to_show(const Survey& survey, bool in_full) {
  const auto is_pending = [](const Finding& each) {
    return each.id == "helm-pending" && each.severity == Severity::blocker;
  };
  const bool has_worse =
      !survey.apply_can_do_it || std::ranges::any_of(survey.findings, is_pending);
  Findings shown = survey.findings;
  for (auto& finding : shown) {
    if (!finding.apply_cures_it) continue;
    finding.fix = {}; // The "Next:" line says it once for all of them.
    // As in a plan, what `apply` fixes is a note. That leaves room for the worse findings.
    if (has_worse && !in_full && !is_pending(finding)) finding.severity = Severity::note;
  }
  std::ranges::stable_partition(shown, &Finding::apply_cures_it);
  return shown;
}

// Only our own commands are offered: they show a plan and ask before they change anything.
const Finding* finding_with_command(const std::string& subject, const Findings& findings) {
  for (const auto& finding : findings) {
    if (finding.subject != subject || finding.severity == Severity::note) continue;
    if (finding.fix.first_own_command() != nullptr) return &finding;
  }
  return nullptr;
}

// The verdict and the next command.
std::string what_to_do(const Survey& survey, const CommandWriter& write) {
  const auto say = [&](const std::string& verdict, const Command& next) {
    return paragraph("", verdict, "") + "Next: " + write(next) + "\n";
  };
  if (survey.apply_can_do_it)
    return say("There is work to do, and `apply` can do it.", next_command({"apply"}));
  Findings left = survey.findings;
  std::erase_if(left, [](const Finding& each) { return each.apply_cures_it; });
  std::ranges::stable_sort(left, {}, &Finding::severity);
  const Findings blockers = blockers_in(left);
  if (blockers.empty())
    return say("Blocked by rancher-not-ready. Find out why.", own_command({"doctor"}));
  const std::string blocked = blocked_text(blockers);
  const Finding& worst = *deciding_blocker(blockers);
  // Its Fix may offer --stale-after 0s, which is safe only if the user knows more than we do.
  if (worst.fault == io::Fault::busy)
    return say(blocked + " Helm may still be running. Wait, then check again.",
               next_command({"status"}));
  if (const Finding* advice = finding_with_command(worst.subject, left)) {
    return say(fmt::format("{} First read [{}] above.", blocked, advice->id.name()),
               *advice->fix.first_own_command());
  }
  return say(blocked + " Follow the Fix above, then check again.", next_command({"status"}));
}

Result run_status(Context& context) {
  const TargetSet targets = context.targets();
  const bool is_listing = !context.options().from_list.empty();
  const Survey survey = is_listing ? survey_listing(targets, context.listing(), context.policy())
                                   : survey_view(targets, context);
  const Heading heading{is_listing ? "" : context.view().description, targets.origin};
  const bool in_full = context.options().verbose;
  const CommandWriter write = context.command_writer();
  return {
      .text = blocks(
          {heading_text(heading.cluster, heading.targets), states_text(survey.summaries()),
           findings_text_gravest_last(findings_to_show(survey, in_full), write, in_full),
           survey.work_to_do ? what_to_do(survey, write) : all_done(survey, context.options())}),
      .json = report_json(context, heading, states_json(survey.summaries()), survey.findings),
      .work_to_do = survey.work_to_do};
}

} // namespace

Subcommand status_command() {
  return {.name = "status",
          .summary = "Show deployed and wanted versions, and why an upgrade is stuck",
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
