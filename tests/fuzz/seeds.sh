#!/usr/bin/env bash
# Adds to the small corpus what the product itself writes today, under BUILD/fuzz/seeds.
# Usage: seeds.sh BUILD
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..") build=$(realpath "$1")
seeds=$build/fuzz/seeds made=$build/fuzz/made
export PATH=$build:$PATH CALLSIGHT_HOME=$made/home
rm -rf "$seeds" "$made"
mkdir -p "$made" && cd "$made"
for target in "$root"/tests/fuzz/corpus/*; do mkdir -p "$seeds/${target##*/}"; done

record() {
    local name=$1
    shift
    env "$@" callsight run --dir "$name" -- ./sample >/dev/null 2>&1
}
pack() { "$root/tests/fuzz/pack.sh" "$2" >"$seeds/$1/$2"; }

printf '%s\n' 'counter page-faults' 'counter-func nap' 'counter-min 0' >trace.config
callsight cc cc -g -pthread -o sample "$root/tests/samples/sample.c"
for mode in events summary tree; do record $mode TRACE_MODE=$mode; done
record ring TRACE_MODE=ring TRACE_RING_MB=1 TRACE_SLOWER_THAN=":$(nm sample | awk '$3 == "nap" { print $1 }')=1ms"
callsight run --dir values --memory --args '*' -- ./sample >/dev/null 2>&1
for mode in events summary; do callsight convert $mode --to 2 --out old-$mode >/dev/null 2>&1; done
for name in events ring values old-events; do pack trace $name; done
for name in summary tree old-summary; do pack summary $name; done

callsight import "$root/tests/fuzz/corpus/chrome/every-phase" --out imported >/dev/null 2>&1
# A hello, and the chunks of a real file as one message: plain, and in a stored zstd frame.
perl -0777 -ne 'my $chunks = substr $_, unpack "x16 V", $_;
    my $size = length $chunks;
    my $frame = pack("V C V", 0xFD2FB528, 0xA0, $size) . substr(pack("V", $size << 3 | 1), 0, 3);
    print pack("a8 V4", "TKSTREAM", 3, 4, 0, 0), pack("V3", 2, $size, $size), $chunks,
        pack("V3", 0, $size, $size + length $frame), $frame, $chunks' \
    imported/trace.*.bin >"$seeds/stream/imported"

callsight analyze events --format chrome >"$seeds/chrome/events"
callsight analyze events --format folded >"$seeds/folded/events"
callsight analyze summary --format json --top 3 >"$seeds/report/summary"
callsight run --repeat 3 --format json --top 2 -- ./sample >"$seeds/report/repeated" 2>/dev/null
if perf record -q -g -e cpu-clock:u -F 10000 -- callsight analyze events >/dev/null 2>&1; then
    perf script >perf.txt 2>/dev/null && head -100 perf.txt >"$seeds/perf/samples"
fi

cp "$root"/themes/* "$seeds/theme"
cp "$root"/keymaps/* "$seeds/keymap"
mkdir project && cp "$root/tests/samples/sample.c" project
callsight init project >/dev/null 2>&1 && cp project/trace.config "$seeds/config/commented"
