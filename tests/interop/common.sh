# shellcheck shell=bash
# Sourced by every check. It moves to a scratch folder, with the built callsight on PATH.
# A check installs what it needs under $TOOLS, by the functions below.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
TOOLS=$BUILD/interop
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
export PATH=$BUILD:$PATH CALLSIGHT_HOME=$SCRATCH/home LC_ALL=C.UTF-8
unset MAKEFLAGS MAKELEVEL DEBUGINFOD_URLS
mkdir -p "$TOOLS"
cd "$SCRATCH" || exit 1

# skip REASON: ends the check. In CI, that is a failure.
skip() {
    echo "skipped: $1"
    [ "${CI:-}" != true ] || exit 1
    exit 0
}

# expect WHAT WANTED GOT
expect() {
    [ "$2" = "$3" ] || { echo "FAILED: $1: wanted '$2', got '$3'"; exit 1; }
    echo "ok: $1"
}

# Writes the trace of tests/cli/export_fixture.h to traces/.
write_fixture() {
    "$BUILD/tests/write-fixture"
}

# Installs the packages of package-lock.json, for `node` and as $TOOLS/node_modules/.bin/*.
need_node_packages() {
    command -v npm >/dev/null || "$ROOT/.ci/install-packages" node
    export NODE_PATH=$TOOLS/node_modules
    cmp -s "$HERE/package-lock.json" "$TOOLS/installed-lock.json" && return
    cp "$HERE/package.json" "$HERE/package-lock.json" "$TOOLS"
    (cd "$TOOLS" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
    cp "$HERE/package-lock.json" "$TOOLS/installed-lock.json"
}

# need_conda_environment NAME PACKAGE...: installs them in $TOOLS/NAME.
need_conda_environment() {
    local prefix=$TOOLS/$1
    [ ! -e "$prefix/installed" ] || return 0
    command -v micromamba >/dev/null || skip "it needs micromamba, to fetch $1 from conda-forge"
    rm -rf "$prefix"
    micromamba create --yes --quiet --root-prefix "$TOOLS/conda" --prefix "$prefix" \
        --override-channels --channel conda-forge "${@:2}" >/dev/null
    touch "$prefix/installed"
}

# need_conda_package NAME VERSION: unpacks it, without its dependencies, in $TOOLS/NAME-VERSION.
need_conda_package() {
    need_conda_environment "$1-$2" --no-deps "$1=$2"
}
