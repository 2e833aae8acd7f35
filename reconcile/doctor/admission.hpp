#pragma once

#include <optional>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/finding.hpp"

// Whether Harvester would admit a new upgrade. Its webhook is asked, and none of its checks is
// repeated here.
namespace reconcile {

// The subject of `check-not-run` where it was not asked.
constexpr const char* harvesters_checks = "Harvester's checks";

// A dry run of a new Upgrade. `api` is null for a dump. Nothing if it would be admitted.
std::optional<Finding> ask_harvester(Api* api);

std::optional<Finding> judge_harvesters_answer(const Reply& reply);

} // namespace reconcile
