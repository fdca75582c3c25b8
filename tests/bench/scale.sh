#!/usr/bin/env bash
# Time and memory of `analyze` as each dimension of a trace grows. The largest trace takes 4 GB.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# measure LABEL PROGRAM ARGUMENTS...
measure() {
    local label=$1 events seconds
    shift
    TRACE_ENABLE=1 TRACE_MAX_MB=0 "$@"
    events=$(events_in traces)
    seconds=$(best_seconds 2 callsight analyze)
    figure "$label" "$(calculate "$seconds") s" \
        "$(calculate "$seconds * 1e9 / $events" 1) ns an event, $(peak_mb callsight analyze) MB"
    rm -r traces
}

# A program of COUNT functions, which calls each of them 25 times.
wide_program() {
    local count=$1 object=$CACHE/wide-$1.o
    if [ ! -f "$object" ]; then
        awk -v count="$count" 'BEGIN {
            for (i = 0; i < count; i++) printf "static void function_%d(void) {}\n", i
            print "static void (*const all[])(void) = {"
            for (i = 0; i < count; i++) printf "function_%d,\n", i
            printf "};\nint main(void) { for (int i = 0; i < 25 * %d; i++) all[i %% %d](); }\n", count, count
        }' >wide.c
        gcc -g -finstrument-functions -c wide.c -o "$object"
    fi
    callsight cc --hooks source gcc "$object" -o wide
}

callsight cc --hooks source gcc -O2 -pthread "$ROOT/tests/bench/scale/calls.c" -o calls
measure "10 million events" ./calls 10000000 1 1
measure "100 million events" ./calls 100000000 1 1
measure "1 billion events" ./calls 1000000000 1 1
measure "100 million events in 2,000 threads" ./calls 100000000 2000 1
measure "10 million events under a stack 100,000 deep" ./calls 10000000 1 100000
wide_program 20000
measure "20,000 functions, 1 million events" ./wide
wide_program 200000
measure "200,000 functions, 10 million events" ./wide
