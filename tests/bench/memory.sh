#!/usr/bin/env bash
# `run --memory` beside heaptrack, on SQLite: their figures, and the time that each adds.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
need_shared

TURNS=5

write_timer

shortest() {
    awk '!best || $2 - $1 < best { best = $2 - $1 } END { printf "%.6f", best }' "$1.times"
}

gcc -O2 -g "$SHARED/workloads/sqlite/orders.c" -o orders -l:libsqlite3.a -lm
for _ in $(seq "$TURNS"); do
    ./timed plain.times ./orders
    callsight run --memory --exe orders --format json --out ours.json -- ./timed ours.times ./orders
    ./timed heaptrack.times heaptrack -o theirs ./orders 2>/dev/null
done

# The stacks' file has exact bytes, where heaptrack's summary rounds them.
heaptrack_print --flamegraph-cost-type peak --print-flamegraph peak.folded theirs.* >theirs.txt
their_allocs=$(sed -n 's/^calls to allocation functions: \([0-9]*\).*/\1/p' theirs.txt)
# heaptrack is written in C++, whose library takes a block for exceptions in the program's heap.
their_peak=$(awk '!/call_init/ { sum += $NF } END { print sum }' peak.folded)
read -r allocs peak < <(python3 -c '
import json
report = json.load(open("ours.json"))
print(report["allocs"], report["peak_bytes"])')

plain=$(shortest plain)
figure "allocations / heaptrack's" "$(calculate "$allocs / $their_allocs" 4)" \
    "$allocs and $their_allocs; goal within 1%"
figure "peak / heaptrack's" "$(calculate "$peak / $their_peak" 4)" \
    "$peak and $their_peak bytes; goal within 1%"
figure "callsight run --memory / plain" "$(calculate "$(shortest ours) / $plain")"
figure "heaptrack / plain" "$(calculate "$(shortest heaptrack) / $plain")"
figure "added time / heaptrack's" \
    "$(calculate "($(shortest ours) - $plain) / ($(shortest heaptrack) - $plain)")" "goal at most 0.5"
