#!/usr/bin/env bash
# What watching for waits adds to the calls that do not wait.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

# best_ns STEP OPTION...
best_ns() {
    for _ in 1 2 3; do
        callsight run --no-samples "${@:2}" -- "./$program" "$1" 2>/dev/null | sed -n 1p
    done | sort -n | sed -n 1p
}

# added LABEL STEP [GOAL]
added() {
    local without with
    without=$(best_ns "$2" --no-waits)
    with=$(best_ns "$2")
    figure "$1, $program" "$(calculate "$with - $without" 1) ns more" "than $without ns${3:-}"
}

callsight cc gcc -O2 -pthread "$ROOT/tests/bench/locks/locks.c" -o rebuilt
gcc -O2 -pthread "$ROOT/tests/bench/locks/locks.c" -o patched
for program in rebuilt patched; do
    added "free mutex, lock and unlock" mutex "; goal: under 10 more"
    added "the same in the only thread" only-thread "; goal: under 10 more"
    added "free read-write lock, lock and unlock" rwlock "; goal: under 10 more"
    added "read of one byte that is there" read
done
