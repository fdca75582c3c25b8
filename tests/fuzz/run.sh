#!/usr/bin/env bash
# Fuzzes the targets one after another, or all if none is named. What it learns and what it finds
# stay under BUILD/fuzz. Usage: run.sh BUILD SECONDS [TARGET...]
set -euo pipefail

here=$(realpath "$(dirname "$0")") work=$(realpath "$1")/fuzz seconds=$2
shift 2
[ $# -gt 0 ] || { cd "$here/corpus" && set -- *; }

# The targets write files all the time, which is quickest in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export TMPDIR=$scratch HOME=$scratch XDG_CONFIG_HOME=$scratch DEBUGINFOD_URLS=
export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=8
TIMEFORMAT='%0U s user, %0S s system'

status=0
for target in "$@"; do
    [ -d "$here/corpus/$target" ] || { echo "fuzz: no target is named $target" >&2; exit 2; }
    log=$work/$target.log verdict=clean
    mkdir -p "$work/learned/$target" "$work/seeds/$target" "$work/found"
    { time FUZZ_TARGET=$target "$work/fuzzer" -max_total_time="$seconds" -max_len=16384 -timeout=10 \
        -malloc_limit_mb=300 -rss_limit_mb=1024 -print_final_stats=1 \
        -artifact_prefix="$work/found/$target-" "$work/learned/$target" "$work/seeds/$target" \
        "$here/corpus/$target" >"$log" 2>&1; } 2>cpu-time || verdict="FAILED, see $log" status=1
    echo "$target: $(awk '/^stat::number_of_executed_units/ { print $2 }' "$log") runs," \
        "$(tail -1 cpu-time): $verdict"
done
exit $status
