#!/usr/bin/env bash
# What waiting for a viewer costs, and how long a snapshot holds up another thread.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

# least COLUMN FILE
least() {
    awk -v column="$1" 'NR == 1 || $column < least { least = $column } END { print least }' "$2"
}

# bench_hooks KIND FLAGS...: the runs take turns, so that all see the same machine.
bench_hooks() {
    local kind=$1
    shift
    gcc -O2 "$@" -c "$ROOT/tests/bench/hooks/calls.c"
    callsight cc gcc calls.o -o traced
    gcc calls.o empty.o -o empty
    rm -f ./*.ns
    for _ in $(seq 15); do
        rm -rf traces
        TRACE_ENABLE=demand ./traced >>waiting.ns
        ./empty >>empty.ns
    done
    figure "$kind hooks, waiting on demand" \
        "$(calculate "$(least 2 waiting.ns) / $(least 2 empty.ns)") empty" \
        "$(least 2 waiting.ns) ns an event; an empty hook is $(least 2 empty.ns) ns; the goal is 1.2"
}

gcc -O2 -c "$ROOT/tests/bench/hooks/empty.c"
bench_hooks source -finstrument-functions
if [ "$(uname -m)" = x86_64 ]; then
    bench_hooks binary -pg -mfentry -minstrument-return=call
fi

callsight cc --hooks source gcc -O2 -pthread "$ROOT/tests/bench/recorder/pause.c" -o pause
read -r pause_us snapshot_ms < <(
    TRACE_ENABLE=1 TRACE_MODE=ring TRACE_RING_MB=16 TRACE_SNAPSHOTS=5 ./pause
)
figure "pause of another thread during a snapshot" "$pause_us us" \
    "saving two rings of 16 MB took $snapshot_ms ms; the goal is 1000 us"
