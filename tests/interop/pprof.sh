#!/usr/bin/env bash
# `go tool pprof` reads our pprof export, and finds the figures of our own report.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

# top TYPE [OPTION...]: a line "FLAT CUM NAME" for each function of profile.pb.gz.
top() {
    local type=$1
    shift
    go tool pprof -top -nodefraction=0 -sample_index="$type" "$@" profile.pb.gz 2>>complaints |
        sed -n 's/^ *\([0-9][^ ]*\) *[^ ]*% *[^ ]*% *\([^ ]*\) *[^ ]*%  /\1 \2 /p'
}

types() {
    go tool pprof -raw profile.pb.gz | sed -n '/^Samples:/{n;p}'
}

write_fixture
callsight analyze --format pprof --out profile.pb.gz 2>/dev/null
gzip -t profile.pb.gz
expect "the types" "calls/count wall/nanoseconds[dflt] page-faults/count" "$(types)"
expect "wall time" "300us 400us parse" "$(top wall -unit=us | grep parse)"
expect "calls" "10 20 parse" "$(top calls | grep parse)"
expect "a counter" "70 70 leaf" "$(top page-faults | grep leaf)"
expect "namesakes" "100us 100us leaf app.c:10|100us 100us leaf pool.c:3" \
    "$(top wall -unit=us -lines | grep leaf | sort | paste -sd'|')"
expect "a hostile name" 1 "$(top wall | grep -cF '=1+1,"</script><img src=x onerror=alert(1)>')"
expect "notices" "A notice with <b>markup</b>." "$(go tool pprof -comments profile.pb.gz)"

callsight analyze --format pprof --filter worker --measure page-faults --out profile.pb.gz 2>/dev/null
expect "a chosen measure" "calls/count wall/nanoseconds page-faults/count[dflt]" "$(types)"
expect "a filter" "200us 300us worker|100us 100us leaf" "$(top wall -unit=us | paste -sd'|')"

cat >app.cc <<'END'
#include <unistd.h>
volatile long sink;
__attribute__((noinline)) void work(int n) { while (n--) sink = sink + n; }
__attribute__((noinline)) void work(const char *) { usleep(20000); sink = 0; }
int main() { work(20000000); work(20000000); work(""); }
END
callsight cc g++ -O2 -g app.cc -o app
callsight run -- ./app >/dev/null 2>&1
rm app
callsight analyze --format pprof --out profile.pb.gz 2>/dev/null
expect "overloads" "2 work(int)|1 work(char const*)" \
    "$(top calls | grep work | cut -d' ' -f1,3- | paste -sd'|')"
for type in $(types | sed 's#/[^ ]*##g; s/calls//'); do
    expect "the sum of $type" \
        "$(callsight analyze --format folded --measure "$type" 2>/dev/null |
            awk '{sum += $NF} END {printf "%.0f", sum}')" \
        "$(top "$type" -unit=ns | awk '{sum += $1} END {printf "%.0f", sum}')"
done

printf 'main;a 3\nmain;b 1\n' | callsight import - --unit samples >/dev/null 2>&1
callsight analyze --format pprof --out profile.pb.gz 2>/dev/null
expect "a sampled profile" "cpu/nanoseconds[dflt] samples/count" "$(types)"
expect "its samples" "0 4 main" "$(top samples | grep main)"
expect "pprof's complaints" "" "$(grep -v '^Main binary filename not available' complaints)"
