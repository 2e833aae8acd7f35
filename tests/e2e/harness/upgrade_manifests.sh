#!/usr/bin/env bash
# Stands in for the script of Harvester's upgrade Job. It has the same waits, and sources the
# pre-hook as that does, from a function and under `set -e`.
#
# HARVESTER       v1.7.1, or v1.8.0, whose wait rolls a pending revision back
# FLEET, WEBHOOK  the charts' versions in its release file
# ~/minutes       is added to the clock
# ~/new-rancher   stands for the image tag in Rancher's values: it outlasts a restart of the Job
set -e

history_says() { helm history "$release_name" -n "$namespace" -o json | jq -r "$1"; }

minutes_since() {
  echo $((($(date +%s) - $(date -d "$1" +%s)) / 60 + $(cat ~/minutes 2>/dev/null || echo 0)))
}

# It has no deadline. It rolls back once, and only from another version. A failure ends the Job.
wait_helm_release() {
  namespace=$1 release_name=$2 may_roll_back=yes
  [[ $HARVESTER != v1.7.* ]] || may_roll_back=
  echo "wait helm release $*"
  while true; do
    read -r chart app status updated < <(history_says '.[-1] | [.chart, .app_version, .status, .updated] | @tsv')
    [ "$chart $app $status" != "$3 $4 $5" ] || break
    if [[ $may_roll_back && "$chart $app" != "$3 $4" && $status = pending-* ]] && (($(minutes_since "$updated") > 5)); then
      may_roll_back=
      helm rollback "$release_name" "$(history_says 'map(select(.status == "deployed"))[-1].revision')" -n "$namespace" --wait
    fi
    sleep 1
  done
}

# No Fleet runs, so a file says whether it is stuck.
wait_managed_chart() {
  echo "Waiting for ManagedChart $1/$2"
  while [ -e ~/"$2-is-stuck" ]; do sleep 1; done
}

pre_upgrade_manifest() {
  local hook=${MIGRATIONS:-/usr/local/share/migrations}/upgrade_manifests/v1.7.0/pre-hook.sh
  # shellcheck source=/dev/null
  if [ -e "$hook" ]; then source "$hook"; fi
}

upgrade_rancher() {
  if [ -e ~/new-rancher ]; then
    echo 'Rancher has its version already, so this step is skipped.'
    return
  fi
  : >~/new-rancher
  wait_helm_release cattle-fleet-system fleet "fleet-$FLEET" "${FLEET#*+up}" deployed
  wait_helm_release cattle-fleet-system fleet-crd "fleet-crd-$FLEET" "${FLEET#*+up}" deployed
  wait_helm_release cattle-system rancher-webhook "rancher-webhook-$WEBHOOK" "${WEBHOOK#*+up}" deployed
}

pre_upgrade_manifest
upgrade_rancher
echo "The releases are done. Jobs still running: $(jobs -r | wc -l)"
wait_managed_chart fleet-local harvester-crd
wait_managed_chart fleet-local harvester
echo 'The upgrade is done.'
