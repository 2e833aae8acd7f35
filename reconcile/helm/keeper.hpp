#pragma once

#include "chartcache/base/process.hpp"
#include "reconcile/kube/lease.hpp"

// The keeper is this program again, as the parent of a Helm that changes a release. It renews the
// release's Lease for as long as Helm lives, even if the run that started it is killed. Helm
// reaches the cluster only through it, and only while the Lease is certain to hold.
namespace reconcile {

// Without a renewal for this long, it kills Helm.
constexpr io::Duration longest_keeper_pause = std::chrono::minutes(10);

struct KeeperTask {
  LeaseId lease;
  HelmRun helm;
};

// The first argument, by which the program knows that it is a keeper.
constexpr const char* keeper_argument = "--keep-lease-for";

// `helm` reads its kubeconfig from the attachment.
io::ProcessOptions under_keeper(io::ProcessOptions helm, const Connection& connection,
                                const KeeperTask& task);

// Runs `command`, and ends as that has ended.
int run_as_keeper(const io::Strings& command, io::Progress& progress);

} // namespace reconcile
