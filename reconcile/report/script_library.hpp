#pragma once

#include <string_view>

// The shell functions that a plan's script is written in. It gets only those that it calls.
namespace reconcile::script_library {

constexpr std::string_view basics = R"sh(
stop() {
  printf 'Stopped: %s\n' "$*" >&2
  exit 1
}

# expect NAMESPACE RELEASE "REVISION STATUS VERSION"
expect() {
  found=$(helm get all "$2" --namespace "$1" --template \
    '{{.Release.Version}} {{.Release.Info.Status}} {{.Release.Chart.Metadata.Version}}')
  [ "$found" = "$3" ] || stop "$1/$2 is at revision $found, not $3. Make a new plan."
}

# undisturbed COMMAND... If Helm wrote to a pipe that closed, it would die with its revision pending.
undisturbed() {
  said=$("$@" 2>&1) || stop "$said"
}
)sh";

constexpr std::string_view charts = R"sh(
work=$(mktemp -d)

# check_digest FILE SHA256. Helm checks no digest by itself.
check_digest() {
  found=$(sha256sum <"$1")
  [ "${found%% *}" = "$2" ] || stop "$1 has SHA-256 ${found%% *}, not $2."
}

# pull NAME SHA256 URL [FLAGS]. By its URL, since --version may pick another build.
pull() {
  file=$work/$1 digest=$2
  shift 2
  mkdir "$file.d"
  helm pull "$@" --destination "$file.d"
  mv "$file.d"/* "$file"
  check_digest "$file" "$digest"
}

# use_cached NAME SHA256 FILE
use_cached() {
  cp "$3" "$work/$1"
  check_digest "$work/$1" "$2"
}
)sh";

constexpr std::string_view values = R"sh(
# The values are held in a variable, never in a file.
with_values() {
  printf '%s\n' "$values" | "$@"
}

# expect_values NAMESPACE RELEASE
expect_values() {
  found=$(helm get values "$2" --namespace "$1" --output json)
  [ "$found" = "$values" ] || [ "$found$values" = 'null{}' ] || [ "$found$values" = '{}null' ] ||
    stop "the values of $1/$2 have changed. Its earlier revisions still have the old ones."
}
)sh";

constexpr std::string_view operations = R"sh(
# A rollback does not wait for another Helm, so first see that Rancher runs none.
expect_no_operation() {
  found=$(kubectl get pods --namespace cattle-system --output name \
    --field-selector 'status.phase!=Succeeded,status.phase!=Failed')
  case $found in *pod/helm-operation-*) stop "Rancher is running Helm. Try again later." ;; esac
}

# Unlike an upgrade, a rollback that gets Ctrl-C stays pending.
sheltered() {
  trap '' INT
  "$@"
}
)sh";

constexpr std::string_view fleet_settings = R"sh(
# Harvester keeps two settings in Fleet's ConfigMap, and Helm empties them. Meanwhile they wait in
# an annotation on it.
fleet_config() {
  kubectl get configmap fleet-controller --namespace "$1" --output "jsonpath=$2"
}

# setting KEY JSON prints a string's value, and leaves the text around it in $before and $after.
setting() {
  case $2 in *\""$1"\"*) ;; *) return 0 ;; esac
  after=${2#*\""$1"\"*\"}
  before=${2%"$after"}
  printf '%s' "${after%%\"*}"
}

save_fleet_settings() {
  config=$(fleet_config "$1" '{.data.config}')
  earlier=$(fleet_config "$1" '{.metadata.annotations.helm-reconcile/saved-settings}')
  saved='{"format":1'
  for key in apiServerURL apiServerCA; do
    value=$(setting "$key" "$config")
    [ -n "$value" ] || value=$(setting "$key" "$earlier")
    saved="$saved,\"$key\":\"$value\""
  done
  kubectl annotate configmap fleet-controller --namespace "$1" --overwrite \
    "helm-reconcile/saved-settings=$saved}"
  unrestored=$1
}

restore_fleet_settings() {
  unrestored=
  version=$(fleet_config "$1" '{.metadata.resourceVersion}')
  config=$(fleet_config "$1" '{.data.config}')
  saved=$(fleet_config "$1" '{.metadata.annotations.helm-reconcile/saved-settings}')
  for key in apiServerURL apiServerCA; do
    value=$(setting "$key" "$saved")
    [ -n "$value" ] && [ -z "$(setting "$key" "$config")" ] || continue
    before="${config%%\{*}{\"$key\": \"" after="\",${config#*\{}"
    setting "$key" "$config"
    config=$before$value$after
  done
  data=$(printf '%s\n' "$config" | kubectl create configmap new --from-file=config=/dev/stdin \
    --dry-run=client --output 'jsonpath={.data}')
  printf '{"data":%s,"metadata":{"resourceVersion":"%s","annotations":{"%s":null}}}' \
    "$data" "$version" helm-reconcile/saved-settings |
    kubectl patch configmap fleet-controller --namespace "$1" --type merge --patch-file /dev/stdin
}
)sh";

constexpr std::string_view clean_up = R"sh(
clean_up() {
  status=$?
  [ -z "$work" ] || rm -rf "$work"
  [ -z "$unrestored" ] || restore_fleet_settings "$unrestored" >/dev/null
  [ $status = 0 ] || echo 'The script did not finish. A new plan goes on from here.' >&2
}
trap clean_up EXIT
trap 'exit 1' INT TERM
trap '' HUP PIPE # A lost terminal would otherwise kill Helm, and leave a pending revision.
)sh";

} // namespace reconcile::script_library
