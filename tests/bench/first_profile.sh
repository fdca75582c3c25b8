#!/bin/bash
# Real programs under `callsight run` with no options: their time, how far the profile agrees with
# perf's, and whether the counts are those of a run that times every call.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
need_shared

PAIRS=15
SOURCES=$ROOT/tests/bench/first_profile
KEPT=$CACHE/first-profile
mkdir -p "$KEPT"

# build NAME COMPILER ARGUMENT...: the builds are kept, since Duktape's take half a minute each.
build() {
    local name=$KEPT/$1
    shift
    [ -x "$name-plain" ] || "$@" -O2 -g -pthread -o "$name-plain" -lm &
    [ "$name" -nt "$BUILD/callsight" ] || callsight cc "$@" -O2 -pthread -o "$name" -lm
    wait
}

# The counts that two wholly timed runs agree on, and how many of them the default run has too.
compare_counts() {
    python3 - "$@" <<'END'
import collections, json, sys
def counts(path):
    sums = collections.Counter()
    for row in json.load(open(path))["rows"]:
        if row["calls"]:
            sums[row["function"]] += row["calls"]
    return sums
ours, first, second = map(counts, sys.argv[1:])
steady = [name for name in first if first[name] == second[name]]
print(sum(ours[name] == first[name] for name in steady), "of", len(steady))
END
}

# time_turns NAME ARGUMENT...: in turns, so that a busy spell of the machine meets all alike.
time_turns() {
    local program=$KEPT/$1
    shift
    rm -f ./*.times
    for _ in $(seq "$PAIRS"); do
        ./timed plain.times "$program-plain" "$@"
        callsight run --format json --top 0 --out default.json -- ./timed ours.times "$program" "$@"
        perf record -q -N -e cpu-clock:u -F 4000 -o perf.data -- \
            ./timed perf.times "$program-plain" "$@"
    done
}

measure() {
    local name=$1 program=$KEPT/$1 copy
    time_turns "$@"
    shift
    figure "$name: callsight run / plain" "$(median_ratio ours)" "goal at most 1.25"
    figure "  perf record / plain" "$(median_ratio perf)"
    figure "  trace" "$(du -sm traces | cut -f1) MB" \
        "$(grep -o '"timing": *"counted"' default.json | wc -l) functions counted"
    figure "  shares" "" "$("$SHARED/truth.py" shares default.json "$program-plain" "$@")"
    ./without_perf callsight run --format json --top 0 --out timer.json -- "$program" "$@" \
        >/dev/null 2>&1
    figure "  shares, with perf_event_open refused" "" \
        "$("$SHARED/truth.py" shares timer.json "$program-plain" "$@")"
    for copy in first second; do
        callsight run --mode summary --overhead off --no-samples --format json --top 0 \
            --out "$copy.json" -- "$program" "$@" >/dev/null 2>&1
    done
    figure "  counts equal to those of --overhead off" \
        "$(compare_counts default.json first.json second.json)"
}

# It writes gigabytes for a whole run, so it gets a short one.
measure_uftrace() {
    local plain traced
    [ -x "$KEPT/duktape-pg" ] || gcc -O2 -pg "${DUKTAPE[@]}" -o "$KEPT/duktape-pg" -lm
    plain=$(best_seconds 3 "$KEPT/duktape-plain" "$WORK" 2)
    traced=$(best_seconds 1 uftrace record --no-libcall -d uftrace.data "$KEPT/duktape-pg" "$WORK" 2 \
        2>uftrace.log)
    figure "  uftrace record / plain, work.js 2" "$(calculate "$traced / $plain")" \
        "$(du -sm uftrace.data | cut -f1) MB"
}

WORK=$SHARED/workloads/duktape/work.js
DUKTAPE=(-I/usr/share/duktape "$SHARED/workloads/duktape/jsrun.c" /usr/share/duktape/duktape.c)
write_timer
gcc "$ROOT/tests/cli/run_programs/without_perf.c" -o without_perf
build duktape gcc "${DUKTAPE[@]}"
build images gcc "$SOURCES/images.c"
build documents g++ "$SOURCES/documents.cpp"

measure duktape "$WORK" 25
measure_uftrace
measure images 1
measure documents 1
for name in images documents; do
    time_turns "$name" 4
    figure "$name, four threads: callsight run / plain" "$(median_ratio ours)" "goal at most 1.4"
done
