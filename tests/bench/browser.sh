#!/bin/bash
# The browser on a trace of 100 million events (or $EVENTS), typed at through a pseudo-terminal.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

EVENTS=${EVENTS:-100000000}
export XDG_CONFIG_HOME=$SCRATCH/config

"${CC:-cc}" -O2 -D_GNU_SOURCE -o typist "$ROOT/tests/bench/browser/typist.c" -lutil
cp "$ROOT/tests/bench/browser/server.c" .
callsight cc "${CC:-cc}" -O2 -g -pthread -o server server.c
TRACE_ENABLE=1 TRACE_MAX_MB=0 TRACE_DIR=traces ./server "$EVENTS"
sync traces/*

# measure quit|ready|keys RUNS: keeps the least value of each figure in `measured`.
declare -A measured
measure() {
    local name value
    for _ in $(seq "$2"); do
        ./typist "$1" parse_string callsight browse traces
    done | sort -t = -k 2 -g -r >figures
    while IFS='=' read -r name value; do
        measured[$1.$name]=$value
    done <figures
}

analyze_ms=$(calculate "$(best_seconds 3 callsight analyze traces) * 1000" 0)
measure quit 3
measure ready 3
measure keys 1

delays() {
    figure "$2" "${measured[keys.$1_p99]} ms" \
        "p99 of ${measured[keys.$1_count]}; p50 ${measured[keys.$1_p50]}, p99 of CPU time ${measured[keys.$1_cpu]}; goal 16"
}

figure "events" "$(callsight analyze traces --format json | sed -n 's/^ *"events": \([0-9]*\).*/\1/p' | sed -n 1p)"
figure "first screen" "${measured[quit.first_ms]} ms" "goal 100"
figure "first progress" "${measured[quit.progress_ms]} ms"
figure "q while loading" "${measured[quit.quit_ms]} ms"
figure "ready, in times analyze" "$(calculate "${measured[ready.ready_ms]} / $analyze_ms")" \
    "${measured[ready.ready_ms]} ms against $analyze_ms ms; goal 2"
delays key "any key, until drawn"
delays zoom "timeline zoom or pan"
delays range "keys while a new time range is read"
figure "peak memory" "${measured[keys.peak_mb]} MB" "goal 300"
for size in 80x24 160x48; do
    figure "moving the cursor one row, $size" "${measured[keys.row_bytes_${size%x*}]} B" \
        "the most; goal 1024; ${measured[keys.rest_bytes_${size%x*}]} B more once the keys rest"
done
figure "idle for 3 s: output" "${measured[keys.idle_bytes]} B" "goal 0"
figure "idle for 3 s: CPU" "${measured[keys.idle_cpu_ms]} ms" "goal 0"
