#!/bin/bash
# What the launcher adds to a compile and to a link, on a program so small that little else shows.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

echo 'int main(void) { return 0; }' >main.c
callsight cc gcc main.c

added_ms() {
    calculate "($(best_seconds 60 callsight cc gcc "$@") - $(best_seconds 60 gcc "$@")) * 1000" 1
}

figure "callsight cc adds to a compile" "$(added_ms -g -c main.c) ms" "goal under 5 ms"
figure "callsight cc adds to a link" "$(added_ms main.o) ms" "with the runtime"
