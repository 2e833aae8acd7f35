#pragma once

#include <map>
#include <optional>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// Whether it says more than that something is not ready yet.
bool names_cause(const Finding& finding);
// For a pod that is gone, so that no command would show its log.
Finding of_removed_pod(Finding cause);
Finding masked(Finding finding, const Mask& mask);

// Tells each reason why a release's pods do not run, once and as soon as it shows. It also keeps
// them, since Helm may delete the pods before it ends.
class Causes {
 public:
  Causes(Api& api, const Services& services, std::string release, const Mask& mask)
      : api_(api), services_(services), release_(std::move(release)), mask_(mask) {}

  // Pods and hooks from before `now` are an earlier run's.
  void begin(io::Time now);
  // `wanted` has the objects as the chart makes them.
  void look(const std::vector<Unready>& unready, const Objects& wanted);

  // Whether the last look has seen one that has lasted, and that waiting seldom cures.
  bool is_hopeless() const;
  bool has_told_any() const;
  bool has_told(const Finding& cause) const;
  // Those that were told, or else all. The one that was seen last comes first.
  Findings seen() const;

 private:
  struct Sighting {
    Finding finding;
    io::Stopwatch since_first;
    int last_look = 0;
    bool is_told = false;
    bool may_pass = false;
  };

  bool is_new(const io::Value& object) const;
  void look_at(const io::Value& workload, const ClusterSnapshot& snapshot, bool is_up_to_date);
  void note(const Finding& finding, const io::Value& workload, const ClusterSnapshot& snapshot,
            bool is_of_new_pod);
  void pass_on_log(const io::Value& pod);

  Api& api_;
  const Services& services_;
  std::string release_;
  const Mask& mask_;
  std::optional<io::Time> began_;
  int looks_ = 0;
  std::map<io::Strings, Sighting> sightings_; // By workload and cause, since pods come and go.
};

} // namespace reconcile
