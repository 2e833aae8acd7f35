#pragma once

#include <string>
#include <vector>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

// A volume in a container that keeps running. What only an init container mounts is not in use.
struct Mount {
  ObjectKey workload;
  const io::Value* container = nullptr;
  std::string path;
  bool is_read_only = false;
  std::string claim;        // Empty for another kind of volume.
  bool is_template = false; // Then `claim` lacks the pod's number.

  bool is_of(const ObjectKey& claim_key) const;
};

// Null for an object that keeps no pods running, now or by a schedule.
const io::Value& pod_spec_of(const ObjectKey& key, const io::Value& object);

// They point into the objects.
std::vector<Mount> mounts_of(const ObjectKey& key, const io::Value& object);
std::vector<Mount> mounts_in(const Objects& objects);

} // namespace reconcile
