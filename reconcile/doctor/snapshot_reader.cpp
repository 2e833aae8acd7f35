#include "reconcile/doctor/snapshot_reader.hpp"

#include <algorithm>
#include <initializer_list>

#include "reconcile/doctor/checks/cluster.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "reconcile/doctor/checks/workloads.hpp"

namespace reconcile {
namespace {

using io::Value;
using Keys = std::initializer_list<std::string_view>;

constexpr std::size_t warnings_kept = 10;

Value with_only_keys(const Value& map, Keys keys) {
  Value kept = Value::map();
  for (const auto key : keys) {
    if (map.has(key)) kept.append(std::string(key), map[key]);
  }
  return kept;
}

// A whole object takes many times the memory, and a broken cluster has thousands.
Value slimmed(const Value& object, Keys of_spec, Keys of_status) {
  return Value::map(
      {{"metadata", with_only_keys(object["metadata"],
                                   {"name", "namespace", "uid", "labels", "ownerReferences",
                                    "generation", "creationTimestamp", "deletionTimestamp"})},
       {"spec", with_only_keys(object["spec"], of_spec)},
       {"status", with_only_keys(object["status"], of_status)}});
}

Value slim_pod(const Value& pod) {
  Value slim = slimmed(pod, {"nodeName", "restartPolicy"},
                       {"phase", "conditions", "initContainerStatuses", "containerStatuses"});
  Value& volumes = slim.edit("spec").edit("volumes") = Value::list();
  for (const auto& volume : pod["spec"]["volumes"].items()) {
    volumes.append(with_only_keys(
        volume, {"name", "nfs", "csi", "persistentVolumeClaim", "ephemeral", "emptyDir"}));
  }
  return slim;
}

bool lacks_pods(const Value& workload) {
  const Value& status = workload["status"];
  if (status.has("desiredNumberScheduled"))
    return status["currentNumberScheduled"].integer() < status["desiredNumberScheduled"].integer();
  return status["replicas"].integer() <
             std::max<std::int64_t>(1, workload["spec"]["replicas"].integer()) ||
         condition_of(workload, "ReplicaFailure").is_map();
}

void note_stateful_set(const Value& set, ClusterSnapshot& snapshot) {
  if (set["status"]["readyReplicas"].integer() >= set["status"]["replicas"].integer()) return;
  snapshot.stateful_sets[path_of(set)] = slimmed(
      set, {"replicas", "ordinals", "updateStrategy", "persistentVolumeClaimRetentionPolicy"},
      {"observedGeneration", "updateRevision"});
}

// Before they are cut short, which could leave half a value that the mask does not know.
Value with_messages_masked(const Value& value, const Mask& mask) {
  Value masked(value.kind(), value.text());
  for (const auto& item : value.items()) masked.append(with_messages_masked(item, mask));
  for (const auto& [key, member] : value.members()) {
    masked.append(key, key == "message" ? Value(mask.hide_values(member.text()))
                                        : with_messages_masked(member, mask));
  }
  return masked;
}

std::string last_seen(const Value& event) {
  return std::max({event["lastTimestamp"].text(), event["eventTime"].text(),
                   event["series"]["lastObservedTime"].text()});
}

bool has_ready_endpoint(ClusterReader& reader, const std::string& ns, const std::string& service) {
  bool ready = false;
  const auto look_at_slice = [&](const Value& slice) {
    for (const auto& endpoint : slice["endpoints"].items()) {
      ready = ready || endpoint["conditions"]["ready"].text() != "false";
    }
  };
  if (reader.for_each({"discovery.k8s.io/v1", "endpointslices", ns},
                      {.labels = "kubernetes.io/service-name=" + service}, look_at_slice)) {
    return ready;
  }
  // Before Kubernetes 1.21.
  const Value endpoints = reader.get(Resource{"v1", "endpoints", ns}, service).value_or(Value());
  return std::ranges::any_of(endpoints["subsets"].items(),
                             [](const Value& subset) { return subset.has("addresses"); });
}

} // namespace

void SnapshotReader::read_nodes() {
  reader_.for_each({"v1", "nodes"}, {}, [&](const Value& node) {
    if (node["spec"]["unschedulable"].is_true()) snapshot_.cordoned_nodes.push_back(path_of(node));
    if (condition_of(node, "Ready")["status"].text() == "True") return;
    snapshot_.unready_nodes[path_of(node)] = slimmed(node, {}, {"conditions"});
  });
  snapshot_.has_nodes = true;
}

void SnapshotReader::read_pods() {
  reader_.for_each({"v1", "pods", ns_}, {.fields = "status.phase!=Succeeded"},
                   [&](const Value& pod) {
                     if (!is_fine(pod, reader_.now())) snapshot_.pods.push_back(slim_pod(pod));
                   });
  snapshot_.has_pods = true;
}

void SnapshotReader::read_workloads() {
  for (const std::string kind : {"Deployment", "StatefulSet", "DaemonSet"}) {
    reader_.for_each({"apps/v1", io::lowercase(kind) + "s", ns_}, {}, [&](const Value& workload) {
      if (kind == "StatefulSet") note_stateful_set(workload, snapshot_);
      if (!lacks_pods(workload)) return;
      Value slim = slimmed(workload, {"replicas", "selector"}, {"conditions"});
      slim.edit("kind") = kind;
      slim.edit("spec").edit("template").edit("metadata") =
          with_only_keys(workload["spec"]["template"]["metadata"], {"labels"});
      snapshot_.workloads.push_back(std::move(slim));
    });
  }
}

void SnapshotReader::read_claims() {
  ClusterSnapshot::ByPath claims;
  const auto keep = [&](const Value& claim) {
    Value& slim = claims[path_of(claim)] =
        slimmed(claim, {"storageClassName", "volumeName", "dataSourceRef"}, {"phase"});
    slim.edit("metadata").edit("annotations") =
        with_only_keys(claim["metadata"]["annotations"], {"volume.kubernetes.io/selected-node"});
  };
  reader_.for_each({"v1", "persistentvolumeclaims", ns_}, {}, keep);
  // A dump's list may be a part. Only asking for a claim by name shows that there is none.
  for (const auto& pod : snapshot_.pods) {
    const std::string& ns = pod["metadata"]["namespace"].text();
    for (const auto& volume : pod["spec"]["volumes"].items()) {
      const std::string& name = volume["persistentVolumeClaim"]["claimName"].text();
      if (name.empty() || claims.contains(ns + "/" + name)) continue;
      if (const auto claim = reader_.get({"v1", "persistentvolumeclaims", ns}, name)) keep(*claim);
    }
  }
  snapshot_.claims = std::move(claims);
}

void SnapshotReader::read_volumes() {
  reader_.for_each({"v1", "persistentvolumes"}, {}, [&](const Value& volume) {
    if (!volume["spec"].has("nfs") && !io::contains(volume["spec"]["csi"]["driver"].text(), "nfs"))
      return;
    snapshot_.nfs_volumes[path_of(volume)] = slimmed(volume, {"nfs", "csi", "claimRef"}, {});
  });
  ClusterSnapshot::ByPath classes;
  reader_.for_each({"storage.k8s.io/v1", "storageclasses"}, {}, [&](const Value& each) {
    classes[path_of(each)] =
        with_only_keys(each, {"provisioner", "parameters", "volumeBindingMode"});
  });
  snapshot_.storage_classes = std::move(classes);
}

void SnapshotReader::read_warnings() {
  std::map<std::string, std::string> troubled; // The UID of each, since a name can be used again.
  for (const auto& pod : snapshot_.pods)
    troubled["Pod/" + path_of(pod)] = pod["metadata"]["uid"].text();
  for (const auto& workload : snapshot_.workloads) {
    troubled[workload["kind"].text() + "/" + path_of(workload)] =
        workload["metadata"]["uid"].text();
  }
  if (snapshot_.claims) {
    for (const auto& [path, claim] : *snapshot_.claims) {
      if (claim["status"]["phase"].text() != "Bound")
        troubled["PersistentVolumeClaim/" + path] = claim["metadata"]["uid"].text();
    }
  }
  if (troubled.empty()) return;
  reader_.for_each({"v1", "events", ns_}, {.fields = "type=Warning"}, [&](const Value& event) {
    const Value& about = event["involvedObject"];
    const auto object = troubled.find(about["kind"].text() + "/" + about["namespace"].text() + "/" +
                                      about["name"].text());
    if (object == troubled.end() || (about.has("uid") && about["uid"].text() != object->second))
      return;
    auto& warnings = snapshot_.warnings[object->first];
    warnings.insert(std::ranges::upper_bound(warnings, last_seen(event), {}, last_seen),
                    with_only_keys(event, {"reason", "message", "lastTimestamp", "eventTime",
                                           "series", "involvedObject"}));
    if (warnings.size() > warnings_kept) warnings.erase(warnings.begin());
  });
}

Backend read_backend(ClusterReader& reader, const Value& reference) {
  const std::string& ns = reference["namespace"].text();
  const std::string& name = reference["name"].text();
  Backend backend{reference, true, reader.get(Resource{"v1", "services", ns}, name)};
  backend.has_endpoint =
      backend.service && ((*backend.service)["spec"]["type"].text() == "ExternalName" ||
                          has_ready_endpoint(reader, ns, name));
  return backend;
}

Findings explain_workload(ClusterReader& reader, const Value& workload, const Mask& mask) {
  if (workload.is_null()) return {};
  const ClusterSnapshot snapshot = read_snapshot_for(reader, {workload}, mask, true);
  return explain_workload(snapshot.workloads.front(), snapshot);
}

ClusterSnapshot read_snapshot_for(ClusterReader& reader, const std::vector<Value>& workloads,
                                  const Mask& mask, bool look_further) {
  ClusterSnapshot snapshot;
  for (const auto& workload : workloads) {
    if (workload["kind"].text() == "StatefulSet") note_stateful_set(workload, snapshot);
    snapshot.workloads.push_back(with_messages_masked(workload, mask));
  }
  SnapshotReader parts(reader, workloads.front()["metadata"]["namespace"].text(), snapshot);
  if (look_further) try_reading([&] { parts.read_nodes(); });
  try_reading([&] { parts.read_pods(); });
  try_reading([&] { parts.read_claims(); });
  if (look_further) try_reading([&] { parts.read_volumes(); });
  try_reading([&] { parts.read_warnings(); });
  snapshot.now = reader.now();
  for (auto& pod : snapshot.pods) pod = with_messages_masked(pod, mask);
  for (auto& [object, warnings] : snapshot.warnings) {
    for (auto& warning : warnings) warning = with_messages_masked(warning, mask);
  }
  return snapshot;
}

Findings explain_workload(const Value& workload, const ClusterSnapshot& snapshot) {
  Findings findings =
      is_hook(workload) ? check_job(workload, snapshot) : diagnose_workload(workload, snapshot);
  if (workload["kind"].text() == "PersistentVolumeClaim") {
    findings = check_storage(snapshot);
    std::erase_if(findings, [&](const Finding& each) { return each.subject != path_of(workload); });
  }
  for (auto& finding : findings) finding.severity = Severity::blocker;
  return findings;
}

} // namespace reconcile
