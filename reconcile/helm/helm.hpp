#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chartcache/base/process.hpp"
#include "chartcache/store/cache.hpp"
#include "reconcile/helm/arguments.hpp"

namespace reconcile {

// A Helm that has been started, and is changing a release.
class RunningHelm {
 public:
  virtual ~RunningHelm() = default;

  // Its exit, if that comes within `timeout`.
  virtual std::optional<io::Exit> wait_for(io::Duration timeout) = 0;
  virtual void ask_to_stop() = 0;
  virtual int process_id() const = 0;
};

// What the program asks of Helm.
class Helm {
 public:
  virtual ~Helm() = default;

  virtual HelmVersion version() const = 0;

  // Changes nothing. The output is the record that the upgrade would make, as JSON. With
  // `assumed_newest`, Helm takes that revision for the deployed one and reads no history. The chart
  // then still sees the real cluster, but Helm checks none of its objects.
  virtual io::Exit dry_run(const ReleaseId& id, const chartcache::VerifiedChart& chart,
                           const io::Value& values, std::optional<int> assumed_newest,
                           io::Duration timeout) const = 0;

  virtual std::unique_ptr<RunningHelm> start_upgrade(const UpgradeOptions& upgrade,
                                                     const chartcache::VerifiedChart& chart,
                                                     const io::Value& values) const = 0;
  virtual std::unique_ptr<RunningHelm> start_rollback(const ReleaseId& id, const Revision& to,
                                                      io::Duration timeout) const = 0;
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
