# shellcheck shell=bash
# helm-reconcile's drop-in for Harvester's upgrade_manifests.sh, which sources it under `bash -e`.
#
# That happens before Rancher is upgraded, when the new charts are not there yet and the old Rancher
# would undo the work. So this only wraps two of Harvester's waits. They run as they always do, and
# helm-reconcile runs beside them.
#
# HELM_RECONCILE_HOOK_FLAGS    more flags for `helm-reconcile hook`, separated by spaces
# HELM_RECONCILE_DOCTOR_AFTER  the seconds that a ManagedChart may take before `doctor` runs (300)

if [ -e "${BASH_SOURCE[0]%/*}/earlier-pre-hook.sh" ]; then
  # shellcheck source=/dev/null
  source "${BASH_SOURCE[0]%/*}/earlier-pre-hook.sh"
fi

helm_reconcile_is_running() { [[ $'\n'$(jobs -rp)$'\n' = *$'\n'$1$'\n'* ]]; }

helm_reconcile_hook() {
  local flags
  read -ra flags <<<"${HELM_RECONCILE_HOOK_FLAGS:-}"
  # Harvester checks the rollouts itself, so there is no need to hold it up for that.
  [[ ${flags[*]} = *--settle* ]] || flags+=(--settle 0s)
  cd "$1" || exit # Harvester's script globs for *.tgz in its own working directory.
  # With no flag for files or folders, the commands that it prints also work on a node.
  HELM_RECONCILE_REPO=cluster HELM_RECONCILE_CACHE_DIR=$1 exec helm-reconcile hook "${flags[@]}"
}

helm_reconcile_start_hook() {
  [ -z "${helm_reconcile_scratch:-}" ] || return 0
  helm_reconcile_scratch=$(mktemp -d) || return 0
  helm_reconcile_hook "$helm_reconcile_scratch" &
  helm_reconcile_pid=$!
  # The container ends with Harvester's script, and a Helm that is killed leaves a pending revision.
  [ -n "$(trap -p EXIT)" ] || trap helm_reconcile_stop_hook EXIT
}

# The hook gets as long to end by itself as Harvester pauses between two looks.
helm_reconcile_stop_hook() {
  [ -n "${helm_reconcile_pid:-}" ] || return 0
  local due=$((SECONDS + 5))
  while helm_reconcile_is_running "$helm_reconcile_pid" && ((SECONDS < due)); do sleep 0.2; done
  if helm_reconcile_is_running "$helm_reconcile_pid"; then kill "$helm_reconcile_pid" || true; fi
  wait "$helm_reconcile_pid" || echo "helm-reconcile ended with status $?. Harvester goes on without it."
  helm_reconcile_pid=
  rm -rf "$helm_reconcile_scratch"
}

helm_reconcile_doctor() {
  local seconds=${HELM_RECONCILE_DOCTOR_AFTER:-300} start=$SECONDS
  while ((SECONDS - start < seconds)); do sleep 1; done
  echo "ManagedChart $1 is not ready after $seconds seconds. Running helm-reconcile doctor, which changes nothing."
  exec helm-reconcile doctor
}

# Keeps one of Harvester's functions as own_NAME. Fails if there is none, or if that was done before.
helm_reconcile_keep() {
  declare -F "$1" >/dev/null && ! declare -F "own_$1" >/dev/null && eval "own_$(declare -f "$1")"
}

if helm_reconcile_keep wait_helm_release; then
  wait_helm_release() {
    helm_reconcile_start_hook
    own_wait_helm_release "$@"
    # That is the last of the three waits. Harvester's next steps write, so the hook must end first.
    if [ "$2" = rancher-webhook ]; then helm_reconcile_stop_hook; fi
  }
fi

if helm_reconcile_keep wait_managed_chart; then
  wait_managed_chart() {
    helm_reconcile_doctor "$1/$2" &
    local helm_reconcile_doctor_pid=$!
    own_wait_managed_chart "$@"
    # Not SIGTERM, on which a shell that has only just forked runs its parent's EXIT trap.
    if helm_reconcile_is_running "$helm_reconcile_doctor_pid"; then
      { disown "$helm_reconcile_doctor_pid" && kill -KILL "$helm_reconcile_doctor_pid"; } || true
    fi
  }
fi
