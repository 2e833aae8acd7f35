#pragma once

#include <string>

#include "chartcache/base/process.hpp"
#include "chartcache/base/progress.hpp"
#include "chartcache/store/cache.hpp"
#include "reconcile/helm/arguments.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

// The real Helm, tied to the cluster that was read. Values reach it on standard input, and the
// connection as a kubeconfig in memory, so nothing in the environment can point it elsewhere.
class Helm {
 public:
  // `program` is --helm; if that is empty, HELM_BIN, then `helm` on the PATH.
  Helm(const std::string& program, const Connection& connection, const io::Environment& environment,
       io::Progress& progress);

  HelmVersion version() const { return version_; }

  // These change nothing. The output is the record that the upgrade would make, as JSON.
  io::Exit dry_run(const ReleaseId& id, const chartcache::VerifiedChart& chart,
                   const io::Value& values, io::Duration timeout) const;
  // As if revision `newest` were the deployed one, for a release that Helm would refuse as it is
  // now. The chart sees the real cluster, but Helm checks none of its objects.
  io::Exit dry_run_after(int newest, const ReleaseId& id, const chartcache::VerifiedChart& chart,
                         const io::Value& values, io::Duration timeout) const;

  io::Process start_upgrade(const UpgradeOptions& upgrade, const chartcache::VerifiedChart& chart,
                            const io::Value& values) const;
  io::Process start_rollback(const ReleaseId& id, const Revision& to, io::Duration timeout) const;

 private:
  io::ProcessOptions command(io::Strings arguments) const;
  io::ProcessOptions command(io::Strings arguments, const chartcache::VerifiedChart& chart,
                             const io::Value& values) const;

  io::ProcessOptions base_;
  HelmVersion version_;
  io::Progress& progress_;
};

// Helm's error, without the warnings and advice around it. It may hold secrets and be very long:
// show it only through a Mask.
std::string helm_error_text(const io::Exit& exit);

// Then the cause is in the workloads or the hooks, and not in Helm's words.
bool failed_while_waiting(const io::Exit& exit);
bool could_not_reach_cluster(const io::Exit& exit);

// Whether Helm gave up, before writing anything, because another Helm was at work.
bool lost_the_race(const io::Exit& exit);

} // namespace reconcile
