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

# cut_out OPEN CLOSE takes everything from the first OPEN to the last CLOSE out of $said.
cut_out() {
  case $said in
    *"$1"*"$2"*) said="${said%%"$1"*}***${said##*"$2"}" ;;
    *"$1"*) said="${said%%"$1"*}***" ;;
  esac
}

# undisturbed COMMAND... If Helm wrote to a pipe that closed, it would die with its revision pending.
undisturbed() {
  said=$("$@" 2>&1) && return
  # An object that Helm quotes may be a Secret.
  cut_out 'map[' ']'
  cut_out '{' '}'
  stop "$said"
}
)sh";

constexpr std::string_view charts = R"sh(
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
# may_concern NAMESPACE RELEASE POD. A pod whose Operation names no release may be about any.
# The Operation has the words of each Helm: helm, the verb, flags, the release and the chart.
may_concern() (
  first='{.status.namespace}/{.status.releaseName}{"\n"}'
  words='{range .status.command[*]}{@}{"\n"}{end}'
  about=$(kubectl get operations.catalog.cattle.io --all-namespaces --output \
    "jsonpath={range .items[?(@.status.podName==\"$3\")]}$first$words{end}" 2>/dev/null) || return 0
  [ -n "$about" ] || return 0
  printf '%s\n' "$about" ';;' | {
    read -r named
    ns=${named%/*} name='' operands=0
    while read -r word; do
      case $word in
        --namespace=*) ns=${word#*=} ;;
        -*) ;;
        ';' | ';;')
          [ "$word" = ';' ] || name=${name:-${named#*/}}
          case $ns/$name in */ | "/$2" | "$1/$2") return 0 ;; esac
          ns=${named%/*} name='' operands=0
          ;;
        *)
          operands=$((operands + 1))
          case $operands:$word in 3:*[!a-z0-9.-]*) ;; 3:*) name=$word ;; esac
          ;;
      esac
    done
    return 1
  }
)

# expect_no_operation NAMESPACE RELEASE
# A rollback does not wait for another Helm, so first see that Rancher runs none. Its pod
# stays Running for an hour after Helm has failed, so the container is what counts.
expect_no_operation() {
  ended='{.status.containerStatuses[?(@.name=="helm")].state.terminated.exitCode}'
  found=$(kubectl get pods --namespace cattle-system \
    --field-selector 'status.phase!=Succeeded,status.phase!=Failed' \
    --output "jsonpath={range .items[*]}{.metadata.name}=$ended {end}")
  for pod in $found; do
    case $pod in helm-operation-*=) ;; *) continue ;; esac
    ! may_concern "$1" "$2" "${pod%=}" || stop "Rancher is running Helm in ${pod%=}. Try again later."
  done
}

# Unlike an upgrade, a rollback that gets Ctrl-C stays pending.
sheltered() {
  trap '' INT
  "$@"
}
)sh";

constexpr std::string_view fleet_settings = R"sh(
# Harvester keeps two settings in Fleet's ConfigMap, and Helm empties them. Meanwhile they wait in
# an annotation on it. They are part of a YAML document, so Helm is used to read and write it: given
# the ConfigMap as its values, this chart renders the patch. It is never installed.
mkdir -p "$work/settings/templates"
echo '{apiVersion: v2, name: settings, version: 1.0.0}' >"$work/settings/Chart.yaml"
printf '%s\n' '
{{- $name := "helm-reconcile/saved-settings" }}
{{- $config := get (.Values.data | default dict) "config" | fromYaml }}
{{- if hasKey $config "Error" }}{{ fail "config is not a YAML map" }}{{ end }}
{{- $saved := get (.Values.metadata.annotations | default dict) $name | default "{}" | fromJson }}
{{- $settings := dict }}
{{- range list "apiServerURL" "apiServerCA" }}
  {{- $value := get $config . | default (get $saved .) }}
  {{- if $value }}{{ $_ := set $settings . $value }}{{ end }}
{{- end }}
metadata:
  resourceVersion: {{ quote .Values.metadata.resourceVersion }}
{{- if and $settings (eq .Values.move "save") }}
  annotations: {{ set $settings "format" 1 | toJson | dict $name | toJson }}
{{- else if and $config (eq .Values.move "restore") }}
  annotations: {{ dict $name nil | toJson }}
  {{- $refilled := mergeOverwrite (deepCopy $config) $settings }}
  {{- if not (deepEqual $refilled $config) }}
data: {{ toPrettyJson $refilled | dict "config" | toJson }}
  {{- end }}
{{- end }}' >"$work/settings/templates/patch.yaml"

# fleet_settings save|restore NAMESPACE. It tries again, since Harvester writes there too.
fleet_settings() {
  for _ in 1 2 3; do
    found=$(kubectl get configmap fleet-controller --namespace "$2" --ignore-not-found --output yaml) ||
      continue
    [ -n "$found" ] || return 0
    patch=$(printf '%s\n' "$found" | helm template "$work/settings" --values - --set "move=$1") || break
    printf '%s\n' "$patch" | kubectl patch configmap fleet-controller --namespace "$2" \
      --type merge --patch-file /dev/stdin && return
  done
  stop "cannot $1 apiServerURL and apiServerCA of ConfigMap $2/fleet-controller."
}

save_fleet_settings() {
  fleet_settings save "$1"
  unrestored=$1
}

restore_fleet_settings() {
  unrestored=
  fleet_settings restore "$1"
}
)sh";

constexpr std::string_view clean_up = R"sh(
clean_up() {
  status=$?
  [ -z "$unrestored" ] || (restore_fleet_settings "$unrestored" >/dev/null) || status=1
  [ -z "$work" ] || rm -rf "$work"
  [ $status = 0 ] || echo 'The script did not finish. A new plan goes on from here.' >&2
}
trap clean_up EXIT
trap 'exit 1' INT TERM
trap '' HUP PIPE # A lost terminal would otherwise kill Helm, and leave a pending revision.
)sh";

} // namespace reconcile::script_library
