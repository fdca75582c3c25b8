#!/bin/bash
# What the launcher adds to a compile and to a link, on a program so small that little else shows.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

echo 'int main(void) { return 0; }' >main.c
callsight cc gcc main.c

# In turns, so that a busy spell of the machine meets both alike.
added_ms() {
    for _ in $(seq 40); do
        echo "$(best_seconds 1 callsight cc gcc "$@") $(best_seconds 1 gcc "$@")"
    done | awk 'NR == 1 || $1 < ours { ours = $1 } NR == 1 || $2 < plain { plain = $2 }
                END { printf "%.1f", (ours - plain) * 1000 }'
}

figure "callsight cc adds to a compile" "$(added_ms -g -c main.c) ms" "goal under 5 ms"
figure "callsight cc adds to a link" "$(added_ms main.o) ms" "with the runtime"
