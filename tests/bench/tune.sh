#!/bin/bash
# Duktape traced within a budget: the slowdown that `tune` predicts, and the one measured.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
need_shared

# Both builds are kept, since each takes half a minute.
for name in plain tuned; do
    [ -d "$CACHE/duktape-$name" ] || cp -r --no-preserve=mode "$SHARED/workloads/duktape" "$CACHE/duktape-$name"
done
make -s -C "$CACHE/duktape-plain" &
cd "$CACHE/duktape-tuned"
rm -f trace.config
callsight build >/dev/null 2>&1
wait $!

traced() {
    rm -rf "$SCRATCH/traces"
    best_seconds 1 env TRACE_ENABLE=1 TRACE_MAX_MB=0 TRACE_DIR="$SCRATCH/traces" \
        .callsight/build/jsrun work.js 25
}

untuned=$(traced)
callsight tune "$SCRATCH/traces" --budget 10 --write >"$SCRATCH/plan" 2>/dev/null
rebuild=$(best_seconds 1 callsight build 2>/dev/null)

# In turns, so that a busy spell of the machine meets both alike.
for _ in $(seq 41); do
    echo "$(best_seconds 1 env "$CACHE/duktape-plain/jsrun" work.js 25) $(traced)"
done >"$SCRATCH/times"
plain=$(cut -d' ' -f1 "$SCRATCH/times" | sort -g | sed -n 1p)
tuned=$(cut -d' ' -f2 "$SCRATCH/times" | sort -g | sed -n 1p)
median=$(awk '{ print $2 / $1 }' "$SCRATCH/times" | sort -g | sed -n 21p)
read -r predicted predicted_untuned < <(
    sed -n 's/^Predicted slowdown: \([0-9.]*\)x, from \([0-9.]*\)x.*/\1 \2/p' "$SCRATCH/plan")
callsight analyze "$SCRATCH/traces" --sort incl --filter '^duk_bi_' --top 1 >"$SCRATCH/report"
largest=$(awk 'match($0, /duk_bi_[a-z_]*/) { print substr($0, RSTART, RLENGTH); exit }' "$SCRATCH/report")

figure "jsrun work.js 25, plain" "$(calculate "$plain * 1000" 0) ms"
figure "traced, every function / plain" "$(calculate "$untuned / $plain")" "estimated $predicted_untuned"
figure "traced after tune --budget 10 / plain" "$(calculate "$tuned / $plain")" \
    "predicted $predicted; goal at most 1.15"
figure "  the median of the 41 pairs" "$(calculate "$median")"
figure "functions excluded" "$(grep -c '^exclude-symbol' trace.config)"
figure "rebuild after tune" "$(calculate "$rebuild") s"
figure "largest inclusive time of duk_bi_*" "" "$largest"
