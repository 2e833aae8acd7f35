#include "reconcile/plan/mounts.hpp"

#include <algorithm>
#include <iterator>

#include "reconcile/plan/fields.hpp"

namespace reconcile {
namespace {

using io::Value;

Mount mount_at(const Value& entry, const Value& container, const ObjectKey& key,
               const Value& object) {
  const std::string& name = entry["name"].text();
  const bool is_template =
      std::ranges::any_of(object["spec"]["volumeClaimTemplates"].items(), [&](const Value& claim) {
        return claim["metadata"]["name"].text() == name;
      });
  const Value& source =
      item_named(pod_spec_of(key, object)["volumes"], name)["persistentVolumeClaim"];
  // A template wins over a volume of its name.
  return {.workload = key,
          .container = &container,
          .path = entry[entry.has("devicePath") ? "devicePath" : "mountPath"].text(),
          .is_read_only = entry["readOnly"].is_true() || source["readOnly"].is_true(),
          .claim = is_template ? name + "-" + key.name + "-" : source["claimName"].text(),
          .is_template = is_template};
}

} // namespace

bool Mount::is_of(const ObjectKey& claim_key) const {
  if (claim_key.ns != workload.ns) return false;
  if (!is_template) return claim_key.name == claim;
  return claim_key.name.starts_with(claim) &&
         io::parse_integer(claim_key.name.substr(claim.size())).has_value();
}

const Value& pod_spec_of(const ObjectKey& key, const Value& object) {
  static const Value absent;
  const Value& spec = object["spec"];
  if (key.kind == "CronJob") return spec["jobTemplate"]["spec"]["template"]["spec"];
  if (key.kind == "Job") return absent;
  // Custom workloads, such as Argo's Rollout, have their pods in the usual place.
  return key.kind == "Pod" ? spec : spec["template"]["spec"];
}

std::vector<Mount> mounts_of(const ObjectKey& key, const Value& object) {
  std::vector<Mount> mounts;
  const auto add = [&](const Value& container) {
    for (const char* list : {"volumeMounts", "volumeDevices"}) {
      for (const auto& entry : container[list].items())
        mounts.push_back(mount_at(entry, container, key, object));
    }
  };
  const Value& pod = pod_spec_of(key, object);
  for (const auto& container : pod["containers"].items()) add(container);
  for (const auto& container : pod["initContainers"].items()) {
    if (container["restartPolicy"].text() == "Always") add(container);
  }
  return mounts;
}

std::vector<Mount> mounts_in(const Objects& objects) {
  std::vector<Mount> mounts;
  for (const auto& [key, object] : objects)
    std::ranges::move(mounts_of(key, object), std::back_inserter(mounts));
  return mounts;
}

} // namespace reconcile
