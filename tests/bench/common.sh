# shellcheck shell=bash
# Sourced by every benchmark. It moves to a scratch folder, with the built callsight on PATH.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=$ROOT/../shared
CACHE=$BUILD/bench
export PATH=$BUILD:$PATH CALLSIGHT_HOME=$CACHE/home LC_ALL=C.UTF-8
unset MAKEFLAGS MAKELEVEL DEBUGINFOD_URLS
mkdir -p "$CACHE"
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

# Ends the benchmark, without failing, where the real workloads are absent.
need_shared() {
    [ -d "$SHARED" ] || { echo "skipped: it reads ../shared, which is absent"; exit 0; }
}

# best_seconds N COMMAND...: the shortest wall time of N runs.
best_seconds() {
    local runs=$1 start times=
    shift
    for _ in $(seq "$runs"); do
        start=$EPOCHREALTIME
        "$@" >/dev/null
        times+="$start $EPOCHREALTIME"$'\n'
    done
    awk 'NF && (!best || $2 - $1 < best) { best = $2 - $1 } END { printf "%.6f", best }' <<<"$times"
}

# Writes `./timed FILE COMMAND...`. A tool runs the program through it, so that the tool's own report
# is not counted.
write_timer() {
    cat >timed <<'END'
#!/bin/bash
start=$EPOCHREALTIME
"${@:2}" >/dev/null
echo "$start $EPOCHREALTIME" >>"$1"
END
    chmod +x timed
}

# median_ratio NAME: over the turns, of the times in NAME.times over those in plain.times.
median_ratio() {
    paste plain.times "$1.times" | awk '{ print ($4 - $3) / ($2 - $1) }' | sort -g |
        awk '{ ratios[NR] = $1 } END { printf "%.2f", ratios[int((NR + 1) / 2)] }'
}

# peak_mb COMMAND...: its largest resident size.
peak_mb() {
    /usr/bin/time -f %M -o "$SCRATCH/peak" "$@" >/dev/null
    calculate "$(tail -n 1 "$SCRATCH/peak") / 1024"
}

# calculate EXPRESSION [DECIMALS]
calculate() {
    awk "BEGIN { printf \"%.${2:-2}f\", ($1) }"
}

# figure LABEL VALUE [REMARK]
figure() {
    printf '%-52s %14s  %s\n' "$1" "$2" "${3:-}"
}

# events_in FOLDER
events_in() {
    callsight analyze "$1" | sed -n '1s/^events=\([0-9]*\).*/\1/p'
}
