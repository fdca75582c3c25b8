#!/usr/bin/env bash
# What an event costs a program that streams over loopback, and one whose ring is full.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
SHM=/callsight-bench-$$

callsight serve --port 0 >listening 2>/dev/null &
server=$!
trap 'kill $server; rm -rf "$SCRATCH" "/dev/shm$SHM" "/dev/shm$SHM".process-*' EXIT
callsight cc --hooks source gcc -O2 "$ROOT/tests/bench/hooks/calls.c" -o calls
until [ -s listening ]; do kill -0 $server && sleep 0.05; done
read -r _ _ _ _ port <listening

# report LABEL: the best of the program's lines, each a clock read's and an event's nanoseconds.
report() {
    local clock_ns event_ns
    read -r clock_ns event_ns < <(
        awk '!n++ || $1 < c { c = $1 } n == 1 || $2 < e { e = $2 } END { print c, e }'
    )
    figure "$1" "$(calculate "$event_ns / $clock_ns") reads" "$(calculate "$event_ns" 1) ns an event"
}

export TRACE_ENABLE=1 TRACE_SHM=$SHM
for _ in 1 2 3; do
    rm -f traces/*
    trace_stream "$SHM" 127.0.0.1 "$port" &
    ./calls
    wait $!
done | report "source hooks, streamed over loopback"
events=$(events_in traces)
dropped=$(callsight analyze traces --format json | sed -n 's/.*"dropped_events": *\([0-9]*\).*/\1/p')
figure "events dropped in the last run" "$dropped" "$events arrived"
for _ in 1 2 3; do ./calls; done | report "source hooks, ring full"
