#!/bin/bash
# Programs that were not rebuilt: SQLite as Debian compiled it, beside `uftrace -P .`, and the time
# to plan a binary of 50,000 functions.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
need_shared

TURNS=15
FUNCTIONS=50000

measure_sqlite() {
    local plain traced
    gcc -O2 -g -o orders "$SHARED/workloads/sqlite/orders.c" -l:libsqlite3.a -lm
    write_timer
    for _ in $(seq $TURNS); do
        ./timed plain.times ./orders
        callsight run --format json --top 0 --out default.json -- ./timed ours.times ./orders
    done
    figure "SQLite, patched: callsight run / plain" "$(median_ratio ours)" \
        "goal at most 1.35; $(du -sm traces | cut -f1) MB"
    figure "  shares" "" "$("$SHARED/truth.py" shares default.json ./orders)"
    callsight run --format json --top 0 --out short.json -- ./orders 5000 >/dev/null
    figure "  counts, orders 5000" "" "$("$SHARED/truth.py" counts short.json ./orders 5000)"
    # It writes gigabytes for a whole run, so it gets a short one.
    plain=$(best_seconds 3 ./orders 5000)
    traced=$(best_seconds 1 uftrace record -P . --no-libcall -d uftrace.data ./orders 5000)
    figure "  uftrace record -P . / plain, orders 5000" "$(calculate "$traced / $plain")" \
        "$(du -sm uftrace.data | cut -f1) MB"
}

# Renaming the assembly is far quicker than compiling every function.
build_large_program() {
    cat >body.c <<'END'
extern int step(int);
int NAME(int *values, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] & 1 ? step(values[i]) : step(sum) * 3;
    return sum > 1000 ? step(sum) : sum;
}
END
    echo 'int step(int value) { return value; } int main(void) { return 0; }' >main.c
    gcc -O2 -S body.c
    awk -v count=$FUNCTIONS '/\.(file|ident)|GNU-stack/ { next } { body = body $0 "\n" }
        END { for (i = 0; i < count; i++) {
                  copy = body; gsub(/NAME/, "f" i, copy); gsub(/\.L/, ".L" i "_", copy)
                  printf "%s", copy } }' body.s >large.s
    gcc -O2 main.c large.s -Wl,-z,noexecstack -o large
}

# `doctor --exe` makes the plan, or takes it from the cache. A small program shows what else it does.
measure_planning() {
    local rest cold cached
    build_large_program
    echo 'int main(void) { return 0; }' | gcc -O2 -x c - -o small
    export CALLSIGHT_HOME=$PWD/home
    rest=$(best_seconds 5 callsight doctor --exe small)
    cold=$(best_seconds 1 callsight doctor --exe large)
    cached=$(best_seconds 5 callsight doctor --exe large)
    figure "planning $FUNCTIONS functions" "$(calculate "$cold - $rest") s" "goal under 2 s"
    figure "  from the cache" "$(calculate "($cached - $rest) * 1000" 0) ms" "goal under 50 ms"
}

measure_sqlite
measure_planning
