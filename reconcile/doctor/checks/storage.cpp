#include "reconcile/doctor/checks/cluster.hpp"

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/nfs.hpp"

namespace reconcile {
namespace {

using io::Value;

// `source` is a volume of a pod, or the spec of a PersistentVolume.
const std::string& nfs_server_in(const Value& source) {
  if (source.has("nfs")) return source["nfs"]["server"].text();
  const bool is_nfs = source["csi"]["driver"].text() == "nfs.csi.k8s.io";
  return (is_nfs ? source["csi"]["volumeAttributes"]["server"] : source["nfs"]).text();
}

std::optional<Finding> check_nfs_server(const std::string& server, const std::string& subject,
                                        const std::string& how) {
  const auto host = corrected_nfs_server(server);
  if (!host) return std::nullopt;
  return Finding{.id = "nfs-malformed-server",
                 .subject = subject,
                 .message = fmt::format("The NFS server is \"{}\", but it must be only a host. The "
                                        "kubelet adds a colon and the path to it.",
                                        excerpt(server)),
                 .fix = {fmt::format("Set the server to {}. {} Check that the path is exported:",
                                     excerpt(*host), how),
                         Command{{"showmount", "-e", "--", excerpt(*host)}}}};
}

std::optional<Finding> diagnose_volume(const Value& volume) {
  return check_nfs_server(nfs_server_in(volume["spec"]), "PersistentVolume " + path_of(volume),
                          "A volume's source cannot be changed, so delete and recreate it and its "
                          "claim, after making sure that its reclaim policy is Retain.");
}

// Nothing where the claim is as it should be, or may yet be bound.
std::optional<Finding> why_unbound(const Value& claim, const ClusterSnapshot& snapshot) {
  const auto unbound = [&](const std::string& cause, const Fix& fix) {
    return Finding{.id = "pvc-unbound",
                   .subject = path_of(claim),
                   .message = "The claim has no volume" + cause,
                   .fix = fix};
  };
  const Value& spec = claim["spec"];
  const std::string& name = spec["storageClassName"].text();
  const bool wants_any_volume = spec["volumeName"].text().empty();
  if (wants_any_volume && !spec.has("storageClassName")) {
    return unbound(": it names no storage class, and none was the default.",
                   {"As the cluster's administrator, make one class the default:",
                    kubectl_command({"annotate", "storageclass", "NAME",
                                     "storageclass.kubernetes.io/is-default-class=true"}),
                    "Before Kubernetes 1.26, the claim must then be created again."});
  }
  if (wants_any_volume && !name.empty() && snapshot.storage_classes) {
    const auto found = snapshot.storage_classes->find(name);
    if (found == snapshot.storage_classes->end()) {
      return unbound(fmt::format(": its storage class, {}, does not exist.", name),
                     {"Create that class, or recreate the claim with one of these:",
                      kubectl_command({"get", "storageclass"})});
    }
    const Value& storage_class = found->second;
    if (storage_class["provisioner"].text() == "nfs.csi.k8s.io") {
      auto finding = check_nfs_server(storage_class["parameters"]["server"].text(),
                                      "StorageClass " + name, "That means recreating the class.");
      if (finding) return finding;
    }
    const bool has_consumer =
        claim["metadata"]["annotations"].has("volume.kubernetes.io/selected-node");
    if (storage_class["volumeBindingMode"].text() == "WaitForFirstConsumer" && !has_consumer)
      return std::nullopt;
  }
  // Without its class, waiting for a consumer cannot be told from being stuck.
  // KubeVirt's importer leaves a claim Pending until it has filled it, which can take hours.
  const bool is_overdue = !spec.has("dataSourceRef") && snapshot.storage_classes &&
                          snapshot.has_lasted(claim["metadata"]["creationTimestamp"]);
  if (!is_overdue && snapshot.warnings_about("PersistentVolumeClaim", path_of(claim)).empty())
    return std::nullopt;
  return unbound(".", {"Look at its events, and then at its provisioner's pods and log:",
                       kubectl_on(claim, {"describe", "pvc"})});
}

std::optional<Finding> diagnose_claim(const Value& claim, const ClusterSnapshot& snapshot) {
  const std::string& phase = claim["status"]["phase"].text();
  if (phase == "Bound" || claim["metadata"].has("deletionTimestamp")) return std::nullopt;
  if (phase == "Lost") {
    if (claim["metadata"]["name"].text().starts_with("prime-"))
      return std::nullopt; // An importer's scratch claim.
    return Finding{
        .id = "pvc-unbound",
        .subject = path_of(claim),
        .message =
            fmt::format("The claim has lost its volume, {}.", claim["spec"]["volumeName"].text()),
        .fix = "Restore that PersistentVolume. Recreating the claim would start it empty."};
  }
  auto finding = why_unbound(claim, snapshot);
  const auto warnings = snapshot.warnings_about("PersistentVolumeClaim", path_of(claim));
  if (finding && !warnings.empty())
    finding->evidence = "event " + reason_and_message(warnings.back());
  return finding;
}

std::optional<Finding> follow_claim(const std::string& path, const ClusterSnapshot& snapshot) {
  if (!snapshot.claims) return std::nullopt;
  const auto claim = snapshot.claims->find(path);
  if (claim == snapshot.claims->end()) {
    return Finding{.id = "pvc-unbound",
                   .subject = path,
                   .message = "A pod needs this claim, and it does not exist.",
                   .fix = "Create the claim, or correct its name in the pod's workload."};
  }
  const auto volume = snapshot.nfs_volumes.find(claim->second["spec"]["volumeName"].text());
  auto finding =
      volume == snapshot.nfs_volumes.end() ? std::nullopt : diagnose_volume(volume->second);
  return finding ? finding : diagnose_claim(claim->second, snapshot);
}

} // namespace

std::optional<Finding> diagnose_volumes(const Value& pod, const ClusterSnapshot& snapshot) {
  for (const auto& volume : pod["spec"]["volumes"].items()) {
    const std::string& claim = volume["persistentVolumeClaim"]["claimName"].text();
    auto finding =
        claim.empty() ? check_nfs_server(nfs_server_in(volume), path_of(pod),
                                         "It is in the pod's volume " + volume["name"].text() + ".")
                      : follow_claim(pod["metadata"]["namespace"].text() + "/" + claim, snapshot);
    if (finding) return finding;
  }
  return std::nullopt;
}

Findings check_storage(const ClusterSnapshot& snapshot) {
  Findings findings;
  const auto add = [&](std::optional<Finding> finding, const Value& ns) {
    if (!finding) return;
    finding->severity = severity_in(ns.text());
    findings.push_back(std::move(*finding));
  };
  for (const auto& [name, volume] : snapshot.nfs_volumes)
    add(diagnose_volume(volume), volume["spec"]["claimRef"]["namespace"]);
  if (!snapshot.claims) return findings;
  for (const auto& [path, claim] : *snapshot.claims)
    add(diagnose_claim(claim, snapshot), claim["metadata"]["namespace"]);
  return findings;
}

} // namespace reconcile
