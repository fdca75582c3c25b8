#!/usr/bin/env bash
# Decoding alone, on traces of several shapes.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
make -s -C "$ROOT" BUILD="$BUILD" "$CACHE/traces" >/dev/null

# measure LABEL EVENTS THREADS FUNCTIONS DEPTH
measure() {
    local open refresh rate
    "$CACHE/traces" write shaped "${@:2}"
    read -r open refresh rate < <("$CACHE/traces" decode shaped)
    figure "million events a second: $1" "$rate" \
        "open $open ms, refresh $refresh ms, peak $(peak_mb "$CACHE/traces" decode shaped) MB"
}
measure "10 million events" 10000000 1 1000 10
measure "100 million events" 100000000 1 1000 10
measure "2,000 threads" 10000000 2000 1000 10
measure "200,000 functions" 10000000 1 200000 10
