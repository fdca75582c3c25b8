#!/usr/bin/env bash
# What one event costs in each mode, beside a bare clock read, an empty hook and uftrace.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
SOURCES=$ROOT/tests/bench/hooks

# measure COMMAND...: sets clock_ns and event_ns to the best of five runs, and events.
measure() {
    read -r clock_ns event_ns events < <(
        for _ in 1 2 3 4 5; do
            rm -rf traces
            "$@"
        done | awk '!n++ || $1 < c { c = $1 } n == 1 || $2 < e { e = $2 } END { print c, e, $3 }'
    )
}

report_recording() {
    figure "$1" "$(calculate "$event_ns / $clock_ns") reads" \
        "$(calculate "$event_ns" 1) ns an event; a clock read is $(calculate "$clock_ns" 1) ns${2:-}"
}

bytes_an_event() {
    calculate "$(du -sb traces | cut -f1) / $events" 1
}

# bench_hooks KIND FLAGS...
bench_hooks() {
    local kind=$1 mode empty_ns
    shift
    gcc -O2 "$@" -c "$SOURCES/calls.c" -o "$kind.o"
    gcc "$kind.o" trace.o -o "$kind"
    gcc "$kind.o" empty.o -o "$kind-empty"
    measure env TRACE_ENABLE=1 "./$kind"
    report_recording "$kind hooks, events to a file" "; $(bytes_an_event) bytes"
    for mode in summary tree; do
        measure env TRACE_ENABLE=1 TRACE_MODE=$mode "./$kind"
        report_recording "$kind hooks, $mode"
    done
    measure "./$kind-empty"
    empty_ns=$event_ns
    measure "./$kind"
    figure "$kind hooks, tracing off" "$(calculate "$event_ns / $empty_ns") empty" \
        "$(calculate "$event_ns") ns an event; an empty hook is $(calculate "$empty_ns") ns"
}

gcc -O2 -fPIC -fno-plt -fno-stack-protector -c "$ROOT/runtime/trace.c"
gcc -O2 -c "$SOURCES/empty.c"
bench_hooks source -finstrument-functions
if [ "$(uname -m)" = x86_64 ]; then
    bench_hooks binary -pg -mfentry -minstrument-return=call
fi
if command -v uftrace >/dev/null; then
    gcc source.o -o for-uftrace
    measure uftrace record --no-libcall --no-event -d traces ./for-uftrace
    report_recording "uftrace, source hooks" "; $(bytes_an_event) bytes"
fi
