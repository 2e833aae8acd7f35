#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace reconcile {

// Names a cause. Scripts match on these names, so one is never changed or removed.
class FindingId {
 public:
  // clang-format off
  static constexpr auto all = std::to_array<std::string_view>({
      "addon-failed", "address-lost", "address-taken", "api-removed", "apiservice-unavailable",
      "app-version-mismatch", "bundle-error", "bundle-modified", "bundle-not-ready", "cache-healed",
      "chart-mismatch", "chart-not-found", "chart-republished", "chart-unavailable",
      "chart-unindexed", "chart-verification", "check-not-run", "claim-resize", "container-config",
      "crash-loop", "crd-deletion", "crd-field-pruned", "crd-stored-version", "data-deletion",
      "data-kept", "data-left-unused", "drain-blocked", "duplicate-list-key", "field-conflict",
      "field-immutable", "fleet-agent-not-registered", "fleet-cannot-sync",
      "fleet-config-unreadable", "fleet-synced", "harvester-wait", "harvester-wait-capi",
      "harvester-wait-helm-release", "harvester-wait-kubevirt", "harvester-wait-longhorn",
      "harvester-wait-managed-chart", "harvester-wait-plan", "harvester-wait-rollout",
      "helm-corrupt", "helm-error", "helm-failed", "helm-missing", "helm-no-deployed",
      "helm-pending", "helm-two-deployed", "helm-uninstalling", "hidden-prerelease", "hook-failed",
      "hook-left-over", "hooks-skipped", "image-pull", "init-not-finished", "job-held",
      "kind-unknown", "kube-version", "kubekey-kubernetes-unsupported", "kubekey-same-version",
      "kubekey-unknown-version", "kubekey-unsupported-plan", "kubekey-version-prefix", "lock-held",
      "managed-chart-left-over", "managed-chart-not-ready", "mount-failed", "name-in-use",
      "namespace-terminating", "nfs-malformed-server", "node-not-ready", "number-altered",
      "object-differs", "object-moved", "object-recreated", "object-terminating", "orphan-kept",
      "owner-forbids", "owner-gave-up", "owner-may-undo", "owner-uninstalled", "ownership-conflict",
      "permission-denied", "pod-blocks-rollout", "pod-not-created", "pod-not-ready",
      "pod-terminating", "pod-unschedulable", "probe-failed", "pvc-unbound", "rancher-index-stale",
      "rancher-not-ready", "rancher-operation", "rancher-operation-failed",
      "rancher-skip-prerelease", "rancher-version", "rancher-will-not-upgrade",
      "rancher-will-upgrade", "record-too-large", "record-unwritable", "release-ahead",
      "release-file-unreachable", "release-missing", "render-failed", "rollback-downgrades",
      "rollback-failed", "rolled-back", "runs-as-root", "sandbox-failed", "secret-regenerated",
      "stale-image", "sudo-requiretty", "system-chart-behind", "target-mismatch",
      "targets-outdated", "undo-skipped", "upgrade-failed", "upgrade-path", "upgrade-phase",
      "upgrade-refused", "values-dropped", "version-unordered", "webhook-no-endpoints",
      "webhook-unreachable", "workload-not-ready", "write-rejected", "wrong-strategy",
  });
  // clang-format on

  // A name that is not in the list does not compile.
  consteval FindingId(const char* name) : name_(all.at(index_of(name))) {}

  static std::optional<FindingId> named(std::string_view name) {
    const std::size_t index = index_of(name);
    return index < all.size() ? std::optional(FindingId(index)) : std::nullopt;
  }

  std::string_view name() const { return name_; }
  friend auto operator<=>(const FindingId&, const FindingId&) = default;

 private:
  explicit FindingId(std::size_t index) : name_(all.at(index)) {}

  static constexpr std::size_t index_of(std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(all, name) - all.begin());
  }

  std::string_view name_;
};

} // namespace reconcile
