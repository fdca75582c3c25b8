#!/usr/bin/env bash
# Analysis beside `uftrace report`, on the source-level calls of Duktape.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
need_shared

workload=$SHARED/workloads/duktape
duktape=/usr/share/duktape
# One set of objects serves both tracers, so that they see the same calls.
for source in "$duktape/duktape.c" "$workload/jsrun.c"; do
    object=$CACHE/source-hooks-$(basename "$source" .c).o
    [ "$object" -nt "$source" ] || gcc -O2 -g -finstrument-functions -I"$duktape" -c "$source" -o "$object"
done
callsight cc --hooks source gcc "$CACHE"/source-hooks-*.o -lm -o ours
gcc "$CACHE"/source-hooks-*.o -lm -o theirs

record() {
    TRACE_ENABLE=1 TRACE_MAX_MB=0 TRACE_DIR=$1 ./ours "$workload/work.js" "$2" >/dev/null
}
record short 1
record long 5
# With library calls left out, uftrace loses its stack at each longjmp and drops calls.
uftrace record -d uftrace.data --no-event --no-sched ./theirs "$workload/work.js" 5 >/dev/null 2>&1

events=$(events_in long)
their_events=$(($(cat uftrace.data/[0-9]*.dat | wc -c) / 16))
ours=$(best_seconds 7 callsight analyze long)
one_core=$(best_seconds 3 taskset -c 0 callsight analyze long)
theirs=$(best_seconds 2 uftrace report -d uftrace.data)
rate=$(calculate "$events / $ours / 1e6")
their_rate=$(calculate "$their_events / $theirs / 1e6")

figure "events, callsight and uftrace" "$events" "$their_events"
figure "bytes an event" "$(calculate "$(cat long/* | wc -c) / $events")" "uftrace: 16"
figure "analyze, million events a second" "$rate" "$(calculate "$ours") s"
figure "  on one core" "$(calculate "$events / $one_core / 1e6")"
figure "uftrace report, million events a second" "$their_rate" "$(calculate "$theirs") s"
figure "analyze over uftrace report" "$(calculate "$rate / $their_rate" 1) x"
figure "analyze, peak MB at $(events_in short) events" "$(peak_mb callsight analyze short)"
figure "analyze, peak MB at $events events" "$(peak_mb callsight analyze long)"
