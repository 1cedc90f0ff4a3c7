# shellcheck shell=bash
# What `.ci/run` and `.ci/release` share.

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# from_conda FOLDER PACKAGE...
from_conda() {
  command -v micromamba >/dev/null || { echo "Install ${*:2}, or micromamba." >&2; exit 1; }
  [ -d "target/$1/bin" ] || micromamba create --yes --quiet --prefix "$PWD/target/$1" --channel conda-forge "${@:2}"
  PATH="$PWD/target/$1/bin:$PATH"
}

install() {
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

install_node() {
  node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null || from_conda node nodejs=22
  npm --prefix tests/node ci --ignore-scripts --no-audit --no-fund
}
