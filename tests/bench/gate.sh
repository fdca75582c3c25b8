#!/usr/bin/env bash
# How often `diff --fail-over 10` is right, with --repeat 7, on unchanged code and on a planted
# slowdown of 30%.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

TRIALS=20
callsight cc gcc -O2 -g "$ROOT/tests/bench/gate_workload.c" -o workload

# record NAME KIND SLOWDOWN
record() {
    SLOWDOWN=$3 callsight run --repeat 7 --format json --top 0 --out "$1.json" \
        -- ./workload "$2" 2>run.log || { cat run.log >&2; exit 1; }
}

# verdict NAME: pass, inconclusive or regression.
verdict() {
    callsight diff base.json "$1.json" --fail-over 10 --format json >diff.json || [ $? = 1 ]
    sed -n 's/^  "verdict": "\(.*\)",$/\1/p' diff.json
}

count() {
    grep -c "$1" "$2" || true
}

for kind in spin cpu-bound; do
    rm -f unchanged.verdicts slower.verdicts
    for _ in $(seq $TRIALS); do
        record base $kind 0
        record unchanged $kind 0
        record slower $kind 30
        verdict unchanged >>unchanged.verdicts
        verdict slower >>slower.verdicts
    done
    figure "$kind: unchanged code does not fail" \
        "$(count 'pass\|inconclusive' unchanged.verdicts) of $TRIALS" \
        "$(count inconclusive unchanged.verdicts) of them inconclusive"
    figure "$kind: a slowdown of 30% fails" "$(count regression slower.verdicts) of $TRIALS" \
        "$(count inconclusive slower.verdicts) more inconclusive"
done
figure "load average" "$(cut -d ' ' -f 1 /proc/loadavg)" \
    "on $(nproc) cores; beyond that, expect \"inconclusive\""
