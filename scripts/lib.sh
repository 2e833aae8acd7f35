# shellcheck shell=bash disable=SC2034
# What the scripts share. Source it; do not run it.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# The distribution's own Python, which is the one that sees apt's modules.
python=/usr/bin/python3

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'Error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "No apt here: assuming the equivalents of these are installed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts Debian packages in the working directory.
download_packages() {
  local download=(apt-get download -qq -o "APT::Sandbox::User=$(id -un)" "$@")
  "${download[@]}" || { as_root apt-get update -qq && "${download[@]}"; }
}

need_libraries() {
  need_packages g++ cmake ninja-build ccache pkg-config \
    libcurl4-openssl-dev libssl-dev libarchive-dev libgit2-dev libyaml-dev zlib1g-dev \
    libre2-dev libcli11-dev libfmt-dev nlohmann-json3-dev libyaml-cpp-dev libabsl-dev libutfcpp-dev \
    libevent-dev libnghttp2-dev
}

need_test_libraries() { need_packages libgtest-dev libgmock-dev librapidcheck-dev; }

# build_with_clang PRESET TARGET [CMAKE OPTIONS]. Builds in build/PRESET, without optimising.
build_with_clang() {
  need_libraries
  need_test_libraries
  need_packages clang-19 libclang-rt-19-dev llvm-19
  say "Building $2 in build/$1"
  cmake -S "$root" --preset "$1" --log-level=WARNING "${@:3}" >/dev/null
  cmake --build "$root/build/$1" --parallel "$(nproc)" --target "$2"
}

# download URL FILE SHA256. A file with another digest is not kept.
download() {
  curl --fail --silent --show-error --location --retry 3 --output "$2.part" "$1" ||
    die "cannot download $1"
  local actual
  actual=$(sha256sum <"$2.part")
  if [ "${actual%% *}" != "$3" ]; then
    rm -f "$2.part"
    die "$1 has SHA-256 ${actual%% *}, and ${3:-a published one} was expected"
  fi
  mv "$2.part" "$2"
}

# write_archive FILE FOLDER ENTRY... Also writes FILE.sha256. One commit always gives the same bytes.
write_archive() {
  mkdir -p "$(dirname "$1")"
  tar --create --directory "$2" --sort=name --owner=0 --group=0 --numeric-owner \
    --mtime="@$(git -C "$root" log -1 --format=%ct)" "${@:3}" | gzip -9n >"$1"
  (cd "$(dirname "$1")" && sha256sum "${1##*/}") >"$1.sha256"
  say "Wrote ${1#"$root/"}"
}

# Builds, and hands over to one of tests/e2e/programs, which start their own control plane.
run_on_stage() {
  need_packages python3-yaml openssl
  "$root/scripts/install-tools"
  [ -n "${HELM_RECONCILE_UNDER_TEST:-}" ] || "$root/scripts/build"
  PYTHONPATH=$root/tests/e2e exec "$python" -m "programs.$1" "${@:2}"
}

prepare_tests() {
  need_packages python3-pytest python3-pytest-xdist python3-yaml openssl curl git shellcheck \
    dash zsh fish groff-base ca-certificates skopeo jq ansible
  need_registry
  "$root/scripts/install-tools" --with-helmfile
}

# Unpacked and not installed, since the package would start a registry that is open to the network.
need_registry() {
  [ ! -x "$root/.tools/bin/docker-registry" ] || return 0
  mkdir -p "$root/.tools/bin"
  (
    cd "$root/.tools"
    download_packages docker-registry
    dpkg-deb --fsys-tarfile docker-registry_*.deb | tar -x --strip-components 2 ./usr/bin/docker-registry
    rm docker-registry_*.deb
  )
}
