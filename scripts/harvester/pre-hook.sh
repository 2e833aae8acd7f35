# shellcheck shell=bash
# helm-reconcile's drop-in for Harvester's upgrade_manifests.sh, which sources it under `bash -e`.
#
# That happens before Rancher is upgraded, when the new charts are not there yet and the old Rancher
# would undo the work. So this only wraps wait_helm_release, and acts at its first call.

if [ -e "${BASH_SOURCE[0]%/*}/earlier-pre-hook.sh" ]; then
  # shellcheck source=/dev/null
  source "${BASH_SOURCE[0]%/*}/earlier-pre-hook.sh"
fi

# A subshell, away from the working directory: Harvester's script globs for *.tgz there.
helm_reconcile_hook() (
  scratch=$(mktemp -d) && cd "$scratch" || exit
  trap 'rm -rf "$scratch"' EXIT
  # Harvester does not export these, so they are handed over as a release file.
  helm-reconcile hook --file - --repo cluster --cache-dir "$scratch" <<END
harvester: "${REPO_HARVESTER_VERSION:-}"
rancher: "${REPO_RANCHER_VERSION:-}"
rancherDependencies:
  fleet: {chart: "${REPO_FLEET_CHART_VERSION:-}", app: "${REPO_FLEET_APP_VERSION:-}"}
  fleet-crd: {chart: "${REPO_FLEET_CRD_CHART_VERSION:-}", app: "${REPO_FLEET_CRD_APP_VERSION:-}"}
  rancher-webhook:
    chart: "${REPO_RANCHER_WEBHOOK_CHART_VERSION:-}"
    app: "${REPO_RANCHER_WEBHOOK_APP_VERSION:-}"
END
)

if declare -F wait_helm_release >/dev/null && ! declare -F own_wait_helm_release >/dev/null; then
  eval "own_$(declare -f wait_helm_release)"
  wait_helm_release() {
    if [ -z "${helm_reconcile_has_run:-}" ]; then
      helm_reconcile_has_run=yes
      helm_reconcile_hook || echo "helm-reconcile ended with status $?; going on to Harvester's wait"
    fi
    own_wait_helm_release "$@"
  }
fi
