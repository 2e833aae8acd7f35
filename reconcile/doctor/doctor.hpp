#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/doctor/log_checks.hpp"
#include "reconcile/helm/history.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/plan/survey.hpp"

namespace reconcile {

// The wanted versions, and what `status` says of them.
struct TargetReport {
  TargetSet targets;
  Survey survey;
};

struct Diagnosis {
  Findings findings; // The gravest first and, among those, the deepest cause.
  std::vector<Check> checks;
  std::optional<TargetReport> report;
};

// Gives nothing where there are no targets.
using TargetFinder = std::function<std::optional<TargetReport>()>;

// Runs every check, and changes nothing. Before an upgrade, `api` is for a dry run of it.
Diagnosis examine_cluster(ClusterReader& reader, History& history, const TargetFinder& find_targets,
                          const LogExplainer& explain, const Policy& policy, Api* api = nullptr);

} // namespace reconcile
