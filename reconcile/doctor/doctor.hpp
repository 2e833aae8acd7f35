#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

// Runs every check, and only reads. `find_targets` gives nothing where there are no targets.
Diagnosis examine_cluster(ClusterReader& reader, History& history,
                          const std::function<std::optional<TargetReport>()>& find_targets,
                          const Policy& policy);

} // namespace reconcile
