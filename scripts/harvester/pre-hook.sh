# shellcheck shell=bash
# helm-reconcile's drop-in for Harvester's upgrade_manifests.sh, which sources it under `bash -e`.
#
# That happens before Rancher is upgraded, when the new charts are not there yet and the old Rancher
# would undo the work. So this only wraps some of Harvester's steps. They run as they always do, and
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
  [ -z "$(trap -p EXIT TERM)" ] || return 0
  trap helm_reconcile_at_exit EXIT
  trap 'helm_reconcile_stop_hook; exit 143' TERM
}

# Waits until the hook ends, which it does by its --deadline.
helm_reconcile_await_hook() {
  [ -n "${helm_reconcile_pid:-}" ] || return 0
  wait "$helm_reconcile_pid" || echo "helm-reconcile ended with status $?. Harvester goes on without it."
  helm_reconcile_pid=
  rm -rf "$helm_reconcile_scratch"
  [[ $(trap -p TERM) != *helm_reconcile* ]] || trap - TERM
}

# The hook gets as long to end by itself as Harvester pauses between two looks.
helm_reconcile_stop_hook() {
  [ -n "${helm_reconcile_pid:-}" ] || return 0
  local due=$((SECONDS + 5))
  while helm_reconcile_is_running "$helm_reconcile_pid" && ((SECONDS < due)); do sleep 0.2; done
  if helm_reconcile_is_running "$helm_reconcile_pid"; then kill "$helm_reconcile_pid" || true; fi
  helm_reconcile_await_hook
}

# Harvester's script has failed in a wait, as when Helm 4 refuses its rollback. To stop the hook now
# would leave one release upgraded and the next one failed.
helm_reconcile_at_exit() {
  [ -n "${helm_reconcile_pid:-}" ] || return 0
  echo "Harvester's script has ended. helm-reconcile finishes its work first."
  helm_reconcile_await_hook
}

helm_reconcile_doctor() {
  local seconds=${HELM_RECONCILE_DOCTOR_AFTER:-300} start=$SECONDS
  while ((SECONDS - start < seconds)); do sleep 1; done
  echo "ManagedChart $1 is not ready after $seconds seconds. Running helm-reconcile doctor, which changes nothing."
  # Nobody can ask a log for more, so it gets the findings in full, less the list of requests.
  exec helm-reconcile doctor --verbose 2> >(grep -v '^GET ' >&2)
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

# A restarted Job finds Rancher upgraded, and skips the three waits. The hook then runs alone.
if helm_reconcile_keep upgrade_rancher; then
  upgrade_rancher() {
    own_upgrade_rancher "$@"
    [ -z "${helm_reconcile_scratch:-}" ] || return 0
    echo "Harvester has not waited for Rancher's releases. helm-reconcile checks them."
    helm_reconcile_start_hook
    helm_reconcile_await_hook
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
