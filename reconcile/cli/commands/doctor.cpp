#include "reconcile/doctor/doctor.hpp"

#include <algorithm>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/diagnose.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

std::optional<TargetReport> find_targets(Context& context, std::optional<TargetSet> targets) {
  try {
    if (!targets) targets = context.targets();
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::usage) throw;
    return std::nullopt; // The cluster names none.
  }
  const ClusterView view = context.view();
  Survey survey = survey_cluster(*targets, view.reader, view.history, context.policy());
  return TargetReport{std::move(*targets), std::move(survey)};
}

// An account that may see pods, and no Secrets, still gets most of the checks.
void require_something_to_examine(Context& context) {
  const auto denial = try_reading([&] { context.require_readable_scope(); });
  if (denial && !context.cluster().rights.allow({"list", {"v1", "pods", context.policy().scope}}))
    denial->raise();
}

Result run_doctor(Context& context) {
  const Options& options = context.options();
  const bool is_live = options.from_dump.empty();
  if (is_live) require_something_to_examine(context);
  // A mistake in targets that were given is an error, and no reason to go on without them.
  const bool given = !options.file.empty() || !options.targets.empty() || !options.only.empty();
  const auto targets = given ? std::optional(context.targets()) : std::nullopt;
  const ClusterView view = context.view();
  const Diagnosis diagnosis = diagnose(
      view, is_live ? &context.cluster().api : nullptr,
      [&] { return find_targets(context, targets); }, context.policy());

  const bool has_trouble = std::ranges::any_of(diagnosis.findings, [](const Finding& finding) {
    return finding.severity != Severity::note;
  });
  const bool is_complete =
      std::ranges::count(diagnosis.findings, FindingId("check-not-run"), &Finding::id) == 0;
  const std::string origin = diagnosis.report ? diagnosis.report->targets.origin : "";
  const Verdict verdict = verdict_of(diagnosis, context.policy().scope, next_command({"doctor"}));
  const CommandPrinter write = context.command_printer();
  const std::string top = blocks({heading_text(view.description, origin),
                                  options.verbose ? checks_text(diagnosis.checks) : ""});
  return {.text = screen_text(top, diagnosis.findings, verdict, write, options.verbose),
          .json = io::Value::map({{"cluster", view.description},
                                  {"targetsFrom", text_or_null(origin)},
                                  {"findings", findings_json(diagnosis.findings, write)},
                                  {"checks", checks_json(diagnosis.checks)},
                                  {"verdict", verdict_json(verdict, write)}}),
          // No dump is complete.
          .work_to_do = has_trouble || (is_live && !is_complete)};
}

} // namespace

Subcommand doctor_command() {
  return {.name = "doctor",
          .summary = "Find what blocks an upgrade of this cluster, with cause and fix",
          .description =
              "Changes nothing, and needs no targets, charts or Helm. It looks at releases, "
              "pods, storage, webhooks, APIServices, Rancher's index and Fleet Bundles "
              "in every namespace. With -n, it looks only at what is in that one. With "
              "a new ISO's release file, it says whether Harvester will refuse that upgrade, or "
              "hang in it. --verbose shows each finding in full, and lists the checks.",
          .examples = "helm-reconcile doctor\n"
                      "helm-reconcile doctor -n shop\n"
                      "helm-reconcile doctor --from-dump supportbundle.zip\n"
                      "helm-reconcile doctor -f harvester-release.yaml --detailed-exitcode",
          .flags = {flags::targets(), flags::cluster(), flags::scope(), flags::helm(),
                    flags::dump(), flags::unlisted(flags::charts()),
                    flags::unlisted(flags::cache()), flags::exit_code(), flags::output()},
          .run = run_doctor};
}

} // namespace reconcile
