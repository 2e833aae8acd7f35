#pragma once

#include "chartcache/base/progress.hpp"
#include "reconcile/gateway/run_plan.hpp"

// The keeper is this program again, as the parent of a Helm that changes a release. It holds the
// gateway, and renews the release's Lease for as long as Helm lives, even if the run that started
// it is killed. A write passes only while the Lease is certain to hold.

namespace reconcile {

// Without a renewal for this long, it kills Helm.
constexpr io::Duration longest_keeper_pause = std::chrono::minutes(10);
// The first argument, by which the program knows that it is a keeper.
constexpr const char* keeper_argument = "--keep-lease-for";

std::unique_ptr<RunningHelm> start_under_keeper(io::ProcessOptions helm, Api& api,
                                                const RunPlan& plan);

// Runs `command`, and ends as that has ended.
int run_as_keeper(const io::Strings& command, io::Progress& progress);

} // namespace reconcile
