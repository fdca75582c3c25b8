#!/usr/bin/env bash
# What one event costs in each mode, beside a bare clock read, an empty hook and uftrace. A busy
# neighbour can slow a core for seconds, so every case is run once in each of several passes, and
# its best round of all counts.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
SOURCES=$ROOT/tests/bench/hooks
PASSES=8
MODES=(events ring summary tree)

# sample CASE COMMAND...: adds a line of clock ns, event ns and bytes an event to the case's file.
sample() {
    local name=$1 clock event events
    shift
    rm -rf traces
    mkdir traces
    read -r clock event events <<<"$("$@")"
    echo "$clock $event $(calculate "$(du -sb traces | cut -f1) / $events" 1)" >>"$name.samples"
}

# best CASE: sets clock_ns, event_ns and bytes.
best() {
    read -r clock_ns event_ns bytes < <(
        awk '!n++ || $1 < c { c = $1 } n == 1 || $2 < e { e = $2 } END { print c, e, $3 }' \
            "$1.samples"
    )
}

# report_recording LABEL [REMARK]
report_recording() {
    figure "$1" "$(calculate "$event_ns / $clock_ns") reads" \
        "$(calculate "$event_ns" 1) ns an event; a clock read is $(calculate "$clock_ns" 1) ns${2:-}"
}

# build KIND FLAGS...
build() {
    local kind=$1
    shift
    gcc -O2 "$@" -c "$SOURCES/calls.c" -o "$kind.o"
    callsight cc gcc "$kind.o" -o "$kind"
    gcc "$kind.o" empty.o -o "$kind-empty"
    kinds+=("$kind")
}

sample_kind() {
    local mode
    for mode in "${MODES[@]}"; do
        sample "$1-$mode" env TRACE_ENABLE=1 "TRACE_MODE=$mode" "./$1"
    done
    sample "$1-empty" "./$1-empty"
    sample "$1-off" "./$1"
}

report_kind() {
    local mode empty_ns
    best "$1-events"
    report_recording "$1 hooks, events to a file" "; $bytes bytes"
    for mode in "${MODES[@]:1}"; do
        best "$1-$mode"
        report_recording "$1 hooks, $mode"
    done
    best "$1-empty"
    empty_ns=$event_ns
    best "$1-off"
    figure "$1 hooks, tracing off" "$(calculate "$event_ns / $empty_ns") empty" \
        "$(calculate "$event_ns") ns an event; an empty hook is $(calculate "$empty_ns") ns"
}

gcc -O2 -c "$SOURCES/empty.c"
kinds=()
build source -finstrument-functions
if [ "$(uname -m)" = x86_64 ]; then
    build binary -pg -mfentry -minstrument-return=call
fi
for _ in $(seq "$PASSES"); do
    for kind in "${kinds[@]}"; do
        sample_kind "$kind"
    done
done
for kind in "${kinds[@]}"; do
    report_kind "$kind"
done
if command -v uftrace >/dev/null; then
    gcc source.o -o for-uftrace
    for _ in 1 2 3; do
        sample uftrace uftrace record --no-libcall --no-event -d traces/uftrace ./for-uftrace
    done
    best uftrace
    report_recording "uftrace, source hooks" "; $bytes bytes"
fi
