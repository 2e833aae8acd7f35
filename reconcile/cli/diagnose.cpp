#include "reconcile/cli/diagnose.hpp"

#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"

namespace reconcile {
namespace {

Findings explain_log(const std::string& log) {
  Explainer explainer(parse_signatures(built_in::signatures));
  explainer.feed(log);
  explainer.end_log();
  return explainer.findings();
}

} // namespace

Diagnosis diagnose(const ClusterView& view, Api* api, const TargetFinder& find_targets,
                   const Policy& policy) {
  Diagnosis diagnosis =
      examine_cluster(view.reader, view.history, find_targets, explain_log, policy, api);
  append(diagnosis.findings, view.limits);
  return diagnosis;
}

} // namespace reconcile
