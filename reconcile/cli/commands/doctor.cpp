#include "reconcile/doctor/doctor.hpp"

#include <algorithm>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"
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

Findings explain_log(const std::string& log) {
  Explainer explainer(parse_signatures(built_in::signatures));
  explainer.feed(log);
  explainer.end_log();
  return explainer.findings();
}

// An account that may see pods, and no Secrets, still gets most of the checks.
void require_something_to_examine(Context& context) {
  const auto denial = try_reading([&] { context.require_readable_scope(); });
  if (denial &&
      !is_allowed(context.cluster().api, {"list", {"v1", "pods", context.policy().scope}}))
    denial->raise();
}

std::string verdict(bool is_complete, const std::string& scope) {
  const std::string where = scope.empty() ? "" : " in namespace " + scope;
  return is_complete ? "Nothing was found" + where + " that blocks an upgrade.\n"
                     : "Nothing was found" + where + ", but some checks could not be made.\n";
}

// In one namespace, most checks never apply.
std::vector<Check> checks_to_show(std::vector<Check> checks, const Context& context) {
  if (!context.policy().scope.empty() && !context.options().verbose)
    std::erase_if(checks,
                  [](const Check& each) { return each.state == Check::State::inapplicable; });
  return checks;
}

Result run_doctor(Context& context) {
  const Options& options = context.options();
  const bool is_live = options.from_dump.empty();
  if (is_live) require_something_to_examine(context);
  // A mistake in targets that were given is an error, and no reason to go on without them.
  const bool given = !options.file.empty() || !options.targets.empty() || !options.only.empty();
  const auto targets = given ? std::optional(context.targets()) : std::nullopt;
  const ClusterView view = context.view();
  Diagnosis diagnosis = examine_cluster(
      view.reader, view.history, [&] { return find_targets(context, targets); }, explain_log,
      context.policy());

  append(diagnosis.findings, view.limits);

  const std::string& cluster = view.description;
  const bool has_trouble = std::ranges::any_of(diagnosis.findings, [](const Finding& finding) {
    return finding.severity != Severity::note;
  });
  const bool is_complete =
      std::ranges::count(diagnosis.findings, FindingId("check-not-run"), &Finding::id) == 0;
  const std::string& origin = diagnosis.targets_origin;
  return {.text = blocks({heading_text(cluster, origin),
                          findings_text(diagnosis.findings, context.command_writer()),
                          checks_text(checks_to_show(diagnosis.checks, context)),
                          has_trouble ? "" : verdict(is_complete, context.policy().scope)}),
          .json = io::Value::map(
              {{"cluster", cluster},
               {"targetsFrom", origin.empty() ? io::Value() : origin},
               {"findings", findings_json(diagnosis.findings, context.command_writer())},
               {"checks", checks_json(diagnosis.checks)}}),
          // No dump is complete.
          .work_to_do = has_trouble || (is_live && !is_complete)};
}

} // namespace

Subcommand doctor_command() {
  return {.name = "doctor",
          .summary = "Find what blocks an upgrade of this cluster, with cause and fix",
          .description = "Only reads, and needs no targets, charts or Helm. It looks at releases, "
                         "pods, storage, webhooks, APIServices, Rancher's index and Fleet Bundles "
                         "in every namespace. With -n, it looks only at what is in that one. With "
                         "a release file, it also checks Harvester's upgrade path.",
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
