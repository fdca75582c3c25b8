#!/usr/bin/env bash
# How fast each kind of input is imported, beside `wc -w`, and that memory does not follow its size.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
need_shared

# repeat FILE MB: copies of FILE on stdout, until they are that large.
repeat() {
    local copies=$(($2 * 1000000 / $(wc -c <"$1") + 1))
    for _ in $(seq "$copies"); do echo "$1"; done | xargs cat
}

# measure LABEL FILE
measure() {
    local size ours words
    size=$(wc -c <"$2")
    ours=$(best_seconds 3 callsight import "$2" 2>/dev/null)
    words=$(best_seconds 1 env LC_ALL=C wc -w "$2")
    figure "import of $1, MB a second" "$(calculate "$size / $ours / 1e6" 0)" \
        "$(calculate "$ours / $words") x the time of wc -w"
}

zcat "$SHARED/intel-pt/hello_world.txt.gz" >process.txt
repeat process.txt 200 >input
measure "perf script branches" input
figure "  peak MB at 200 MB" "$(peak_mb callsight import input)"
figure "  peak MB at 1000 MB" "$(repeat input 900 | peak_mb callsight import - --out long)"
callsight analyze --format chrome >input
measure "Chrome JSON" input

# A compiler has deep stacks and many functions.
if perf record -o perf.data -q -N --user-callchains -e cpu-clock -F 999 --call-graph dwarf \
    gcc -O2 -c "$ROOT/runtime/trace.c" -o /dev/null 2>/dev/null; then
    perf script -i perf.data --no-inline >samples.txt
    repeat samples.txt 100 >input
    measure "perf script samples" input
else
    echo "skipped samples: perf cannot record here"
fi
