#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/doctor/log_checks.hpp"
#include "reconcile/helm/history.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/plan/survey.hpp"

namespace reconcile {

struct Diagnosis {
  Findings findings; // The gravest first and, among those, the deepest cause.
  std::vector<Check> checks;
  std::string targets_origin;
};

// The wanted versions, and what `status` says of them.
struct TargetReport {
  TargetSet targets;
  Survey survey;
};

// Gives nothing where there are no targets.
using TargetFinder = std::function<std::optional<TargetReport>()>;

// Runs every check, and only reads.
Diagnosis examine_cluster(ClusterReader& reader, History& history, const TargetFinder& find_targets,
                          const LogExplainer& explain, const Policy& policy);

} // namespace reconcile
