#!/usr/bin/env bash
# What a zone (its begin and its end) costs, beside a bare clock read and Tracy's own client.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"
SOURCE=$ROOT/tests/bench/zones/zones.c
TRACY=${TRACY_PREFIX:-$BUILD/interop/tracy-profiler-client-0.13.1}
LIBRARY=(-L"$BUILD" "-Wl,-rpath,$BUILD" -lcallsight)

# measure COMMAND...: sets clock_ns and zone_ns to the best of five runs.
measure() {
    read -r clock_ns zone_ns < <(
        for _ in 1 2 3 4 5; do
            rm -rf traces
            "$@"
        done | awk '!n++ || $1 < c { c = $1 } n == 1 || $2 < z { z = $2 } END { print c, z }'
    )
}

# recording LABEL GOAL COMMAND...
recording() {
    measure "${@:3}"
    figure "$1" "$(calculate "$zone_ns / $clock_ns") reads" \
        "$(calculate "$zone_ns" 1) ns; a clock read is $(calculate "$clock_ns" 1) ns$2"
}

# idle LABEL COMMAND...
idle() {
    measure "${@:2}"
    figure "$1" "$(calculate "$zone_ns") ns" "goal: under 2"
}

gcc -O2 -DCALLSIGHT_ENABLE -I"$ROOT/runtime" "$SOURCE" -o shared "${LIBRARY[@]}"
gcc -O2 -DCALLSIGHT_ENABLE -I"$ROOT/runtime" "$SOURCE" "$BUILD/runtime/library.o" -pthread -o linked
recording "zone, linked runtime" "; goal: at most 2.6" env TRACE_ENABLE=1 ./linked
recording "zone, libcallsight.so" "; goal: at most 2.6" env TRACE_ENABLE=1 ./shared
recording "zone, libcallsight.so, summary" "" env TRACE_ENABLE=1 TRACE_MODE=summary ./shared
idle "zone, tracing off" ./shared
idle "zone, waiting for a viewer" env TRACE_ENABLE=demand ./shared

if [ ! -e "$TRACY/include/tracy/tracy/TracyC.h" ]; then
    echo "Tracy's client is not installed: run \`make test-interop ONLY=tracy\`, or set TRACY_PREFIX"
    exit 0
fi
gcc -O2 -DTRACY_ENABLE -I"$TRACY/include/tracy" "$SOURCE" -o their-header "${LIBRARY[@]}"
recording "zone, Tracy's header, libcallsight.so" "" env TRACE_ENABLE=1 ./their-header

# Tracy's client listens and broadcasts, so it runs only where there is no network at all.
client=$(find "$TRACY/lib" -name 'libTracyClient.so*' -print -quit)
if [ -z "$client" ] || ! unshare --map-root-user --net true 2>/dev/null; then
    echo "Tracy's client is not measured: it needs its shared library, and a network namespace"
    exit 0
fi
gcc -O2 -DTRACY_ENABLE -I"$TRACY/include/tracy" "$SOURCE" -o their-client "$client" -Wl,-rpath,"$TRACY/lib"
recording "zone, Tracy's client, no viewer" "" unshare --map-root-user --net \
    env TRACY_ONLY_LOCALHOST=1 TRACY_NO_SYS_TRACE=1 TRACY_NO_INVARIANT_CHECK=1 ./their-client
