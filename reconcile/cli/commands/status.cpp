#include <algorithm>

#include "reconcile/cli/all_contexts.hpp"
#include "reconcile/cli/diagnose.hpp"
#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/layout.hpp"
#include "reconcile/report/list.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

struct StatusReport {
  Heading heading;
  Survey survey;
  Verdict verdict;

  bool has_work() const {
    return survey.work_to_do || verdict.kind == Verdict::Kind::will_refuse ||
           verdict.kind == Verdict::Kind::will_hang;
  }
};

// `api` is null for a dump.
StatusReport status_of(const TargetSet& targets, const ClusterView& view, Api* api,
                       const Context& context) {
  StatusReport report{{view.description, targets.origin},
                      survey_cluster(targets, view.reader, view.history, context.policy())};
  Survey& survey = report.survey;
  const bool has_pending =
      std::ranges::count(survey.findings, FindingId("helm-pending"), &Finding::id) > 0;
  if (api != nullptr && (survey.work_to_do || has_pending))
    append(survey.findings, context.check_for_helm());
  if (survey.is_before_upgrade) {
    // Anything in the cluster can hold an upgrade up, and both commands must give one answer.
    const auto surveyed = [&] { return TargetReport{targets, survey}; };
    const Diagnosis diagnosis = diagnose(view, api, surveyed, context.policy());
    report.verdict = verdict_of(diagnosis, context.policy().scope, next_command({"status"}));
    survey.findings = diagnosis.findings;
  } else {
    append(survey.findings, view.limits);
    report.verdict = verdict_of_status(survey, api == nullptr);
  }
  return report;
}

StatusReport status_of_one(Context& context) {
  const TargetSet targets = context.targets();
  if (!context.options().from_list.empty()) {
    const Survey survey = survey_listing(targets, context.listing(), context.policy());
    return {{"", targets.origin}, survey, verdict_of_status(survey, false)};
  }
  const bool is_live = context.options().from_dump.empty();
  if (targets.targets.empty() && !is_live) {
    throw io::Error(io::Fault::input,
                    "the dump has no record of any target's release, and no App for one",
                    "Add the output of `kubectl get apps.catalog.cattle.io -A -o yaml`. `doctor` "
                    "checks the rest of the dump.");
  }
  return status_of(targets, context.view(), is_live ? &context.cluster().api : nullptr, context);
}

io::Value status_json(const StatusReport& report, const CommandPrinter& write) {
  return io::Value::map({{"cluster", text_or_null(report.heading.cluster)},
                         {"targetsFrom", text_or_null(report.heading.targets)},
                         {"releases", states_json(report.survey.summaries())},
                         {"findings", findings_json(report.survey.findings, write)},
                         {"verdict", verdict_json(report.verdict, write)}});
}

StatusReport status_of_context(Cluster& cluster, Context& context) {
  const ClusterView view{cluster.api, cluster.history, cluster.api.connection().description()};
  try {
    return status_of(context.targets_on(cluster), view, &cluster.api, context);
  } catch (const NoTargets& error) {
    // Among many clusters, one without Rancher is no error.
    const bool has_scope = !context.policy().scope.empty();
    return {.heading = {view.description},
            .verdict = {Verdict::Kind::no_targets, error.what(),
                        has_scope ? own_command({"list"}) : own_command({"list", "-A"})}};
  }
}

io::Strings row_of(const std::string& name, const Verdict& verdict, const CommandPrinter& write) {
  return {name, std::string(name_of(verdict.kind)),
          verdict.cause ? std::string(verdict.cause->id.name()) : "-",
          verdict.next ? write(*verdict.next) : "-"};
}

Result status_of_all_contexts(Context& context) {
  context.given_targets();
  const io::Strings names = context.context_names();
  std::vector<StatusReport> reports(names.size());
  const auto errors = read_contexts(context, names, [&](std::size_t i, Cluster& cluster) {
    reports[i] = status_of_context(cluster, context);
  });

  Result result;
  std::vector<io::Strings> rows{{"CONTEXT", "VERDICT", "CAUSE", "NEXT"}};
  io::Value contexts = io::Value::list();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const CommandPrinter write = context.command_printer(names[i]);
    const auto& error = errors[i];
    rows.push_back(
        error ? io::Strings{names[i], failure_of(*error), "-", write(next_command({"status"}))}
              : row_of(names[i], reports[i].verdict, write));
    io::Value json = error ? io::Value::map() : status_json(reports[i], write);
    json.append("name", names[i]);
    json.append("error", error ? error_json(*error) : io::Value());
    contexts.append(std::move(json));
    result.work_to_do = result.work_to_do || reports[i].has_work();
  }
  result.text = table(rows);
  result.json.append("contexts", std::move(contexts));
  add_failures(names, errors, result);
  return result;
}

Result run_status(Context& context) {
  refuse_flags_for_one_cluster(context.options());
  if (context.options().all_contexts) return status_of_all_contexts(context);
  const StatusReport report = status_of_one(context);
  const Survey& survey = report.survey;
  const CommandPrinter write = context.command_printer();
  // Against outdated targets, the table would call the releases current.
  const std::string top = blocks({heading_text(report.heading.cluster, report.heading.targets),
                                  survey.is_outdated() ? "" : states_text(survey.summaries())});
  return {.text =
              screen_text(top, survey.findings, report.verdict, write, context.options().verbose),
          .json = status_json(report, write),
          .work_to_do = report.has_work()};
}

} // namespace

Subcommand status_command() {
  return {
      .name = "status",
      .summary = "Show deployed and wanted versions, and why an upgrade is stuck",
      .description = "Changes nothing, and needs no charts and no Helm. With a new ISO's release "
                     "file, it says whether Harvester will refuse that upgrade, or hang in it.\n\n"
                     "A targets file looks like this:\n"
                     "  releases:\n"
                     "    - name: fleet\n"
                     "      version: 106.0.0+up0.12.0",
      .examples = "helm-reconcile status\n"
                  "helm-reconcile status -f harvester-release.yaml\n"
                  "helm-reconcile status --target fleet=106.0.0+up0.12.0 -o json\n"
                  "helm-reconcile status --all-contexts\n"
                  "helm-reconcile status --from-dump supportbundle.zip\n"
                  "helm list -A | helm-reconcile status -f targets.yaml --from-list -",
      .flags = {flags::targets(), flags::cluster(), flags::contexts(), flags::scope(),
                flags::helm(), flags::listing(), flags::dump(), flags::unlisted(flags::charts()),
                flags::unlisted(flags::cache()), flags::exit_code(), flags::output()},
      .run = run_status};
}

} // namespace reconcile
