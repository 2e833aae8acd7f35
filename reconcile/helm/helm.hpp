#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chartcache/base/process.hpp"
#include "chartcache/store/cache.hpp"
#include "reconcile/helm/arguments.hpp"
#include "reconcile/helm/record.hpp"
#include "reconcile/kube/lease.hpp"

namespace reconcile {

// Where the gateway has stood in Helm's way. Helm does not report each refusal.
struct GatewayReport {
  io::Strings kept_data; // A sentence for each piece that Helm tried to delete.
  bool has_refused_deletion = false;
  bool has_written_nothing = false;
  bool came_too_late = false; // Another writer had changed the history, so nothing was written.
};

// A Helm that has been started, and is changing a release.
class RunningHelm {
 public:
  virtual ~RunningHelm() = default;

  // Its exit, if that comes within `timeout`.
  virtual std::optional<io::Exit> wait_for(io::Duration timeout) = 0;
  virtual void ask_to_stop() = 0;
  virtual int process_id() const = 0;
  // Once it has ended.
  virtual GatewayReport report() const = 0;
  // Its standard error so far, from this byte on.
  virtual std::string errors_from(std::size_t /*offset*/) const { return {}; }
  // It is about to delete a hook that has not succeeded, and is held for a moment or until go_on().
  virtual bool is_about_to_clean_up() const { return false; }
  virtual void go_on() {}
};

// What an upgrade installs. A rollback has no use for it.
struct HelmInput {
  const chartcache::VerifiedChart* chart = nullptr;
  io::Value values;
  io::Strings exact_numbers; // Those of the values that Helm must get with --set.
};

// Objects and records as earlier steps will have left them, by API path. Null for one that goes.
using ShownObjects = std::map<std::string, io::Value>;

// What holds a real run of Helm to its plan.
struct RunLimits {
  LeaseId lease;                   // Without a name if the run has none.
  int revision = 0;                // The one that Helm is to write.
  int newest = 0;                  // Helm must find this revision as the newest,
  std::string newest_version;      // and with this resourceVersion.
  std::set<ObjectKey> deletable;   // The data that the user has allowed to go.
  std::vector<ApiRead> reads;      // Those of the rehearsal.
  std::vector<ApiWrite> doubtful;  // Refused in the rehearsal. They must pass after the hooks.
  bool needs_working_pods = false; // Helm's wait for a workload lasts until one new pod works.
};

// What the program asks of Helm.
class Helm {
 public:
  virtual ~Helm() = default;

  virtual HelmVersion version() const = 0;
  // Changes nothing. Helm runs no hook, and sees the cluster with `shown` laid over it.
  virtual Rehearsal rehearse(HelmCall call, const HelmInput& input, const ShownObjects& shown,
                             Api& api) const = 0;
  // Changes nothing. Gives the record that an upgrade over `base` would make; null if the chart
  // does not render. Helm reads no history and checks no object, so this gives a manifest where a
  // rehearsal stops too early.
  virtual io::Value render(const HelmCall& call, const Revision& base, const HelmInput& input,
                           Api& api) const = 0;

  virtual std::unique_ptr<RunningHelm> start(const HelmCall& call, const HelmInput& input,
                                             const RunLimits& limits, Api& api) const = 0;
};

// Helm's error, without the warnings and advice around it. It may hold secrets and be very long:
// show it only through a Mask.
std::string helm_error_text(const io::Exit& exit);

// Then the cause is in the workloads or the hooks, and not in Helm's words.
bool failed_while_waiting(const io::Exit& exit);
bool could_not_reach_cluster(std::string_view errors);
// Whether Helm gave up, before writing anything, because another Helm was at work.
bool lost_the_race(std::string_view errors);

} // namespace reconcile
