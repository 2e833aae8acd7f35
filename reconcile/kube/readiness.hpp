#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/kube/objects.hpp"
#include "reconcile/model/manifest.hpp"

namespace reconcile {

// Whether its status has this condition as True.
bool has_condition(const io::Value& object, std::string_view type);

// Whether it is a Job or a pod that has not ended.
bool is_running_task(const io::Value& live);
// The same, and no container of it has ever run, as with an image that cannot be pulled. False
// where its pods may not be read.
bool has_never_started(ClusterReader& reader, const io::Value& live);
// Of a Job or a pod.
bool has_succeeded(const io::Value& live);

// What a live workload, Job, claim or Service is still waiting for, if anything.
// Stricter than Helm 3, which calls a Deployment ready while its only pod is not.
std::optional<std::string> unreadiness_of(const io::Value& workload);

// False for a workload that does not replace its pods by itself.
bool is_awaited_by_helm(const io::Value& live);

struct Unready {
  ObjectKey key;
  std::string reason;
  io::Value live;               // Null if it does not exist.
  bool has_settled_pod = false; // Only Settling finds that out.

  std::string text() const { return key.text() + ": " + reason; }
};

// Of the workloads, Jobs, claims and Services among `objects`. Only a workload counts if absent.
std::vector<Unready> find_unready(LiveObjects& cluster, const Objects& objects,
                                  const std::string& release_namespace);

} // namespace reconcile
