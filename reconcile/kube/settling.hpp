#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/kube/readiness.hpp"

namespace reconcile {

// A container without a readiness probe is ready as soon as it starts, even if it then crashes.
// This follows the containers of ready workloads until each new one has run for a while.
class Settling {
 public:
  // The pods made since `changed_at` are new. In an older pod, only a restarted container is.
  explicit Settling(io::Duration time, io::Time changed_at = io::Time::max())
      : time_(time), changed_at_(changed_at) {}

  // Those of `workloads` that have a container which has not settled.
  std::vector<Unready> look(ClusterReader& reader, LiveObjects& objects, const Objects& workloads,
                            const std::string& release_namespace);

 private:
  struct Watch {
    std::int64_t restarts = 0;
    // By our own clock, since a node's may be wrong. Nothing for a container that is not new.
    std::optional<io::Stopwatch> running;
  };

  std::optional<std::string> why_unsettled(const io::Value& pod, const io::Value& container,
                                           io::Time now);

  io::Duration time_;
  io::Time changed_at_;
  std::map<std::string, Watch> watches_; // By the pod's UID and the container's name.
};

} // namespace reconcile
