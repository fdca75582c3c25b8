#!/usr/bin/env bash
# Runs the named tests; any report of TSan fails. Usage: run.sh BUILD TEST...
set -euo pipefail

here=$(realpath "$(dirname "$0")") build=$(realpath "$1")
shift
scratch=$(mktemp -d)
terminal() { tmux -S "$scratch/tmux" "$@"; }
finish() {
    jobs -p | xargs -r kill 2>/dev/null || true
    terminal kill-server 2>/dev/null || true
    wait
    rm -rf "$scratch"
}
trap finish EXIT
cd "$scratch"
export CALLSIGHT_HOME=$scratch/home XDG_CONFIG_HOME=$scratch TSAN_OPTIONS=log_path=$scratch/race
# TSan cannot start under the wide address randomisation of recent kernels.
sanitized=(timeout --foreground 200)
if setarch -R true 2>/dev/null; then sanitized+=(setarch -R); fi

wait_until() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.1
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

page_shows_calls() { curl -sf --noproxy '*' "$(<address)"{,data,data} | grep -c '"step"' >/dev/null; }

test_web() {
    "$build/callsight" run --dir served --timeout 200 -- ./subject >/dev/null 2>&1 &
    local run=$!
    "${sanitized[@]}" "$build/threads/callsight" ui served --port 0 >address 2>/dev/null &
    local server=$!
    wait_until test -s address
    for _ in 1 2 3 4 5; do wait_until page_shows_calls; done
    kill $run $server
    wait $server
    wait $run || true
}

screen_shows() { terminal capture-pane -p | grep -c "$1" >/dev/null; }

test_browser() {
    "$build/callsight" run --dir browsed --timeout 200 -- ./subject >/dev/null 2>&1 &
    local run=$!
    wait_until compgen -G 'browsed/*.bin' >/dev/null
    terminal -f /dev/null new-session -d -x 120 -y 40 \
        "${sanitized[*]} '$build/threads/callsight' browse browsed; echo \$? >status"
    wait_until screen_shows step
    for _ in $(seq 12); do
        terminal send-keys Tab Down
        sleep 0.2
    done
    kill $run
    wait $run || true
    terminal send-keys q
    wait_until test -s status
    [ "$(<status)" = 0 ]
}

show_races() { ! cat race.* 2>/dev/null; }
trap 'show_races >&2' ERR
set -E

cp "$here/subject.c" .
"$build/callsight" cc cc -g -pthread -o subject subject.c
for test in "$@"; do
    echo "== threads: $test"
    case $test in
    web | browser) "test_$test" ;;
    *) "${sanitized[@]}" "$build/threads/thread-tests/$test" ;;
    esac
    show_races >&2 || exit 1
done
