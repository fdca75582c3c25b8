#!/usr/bin/env bash
# A program compiled against Tracy's own TracyC.h, and linked with our library.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

need_conda_package tracy-profiler-client 0.13.1
headers=$TOOLS/tracy-profiler-client-0.13.1/include/tracy

# calls_and_values FUNCTION
calls_and_values() {
    node -e 'const row = require("./report.json").rows.find(row => row.function == process.argv[1]);
             console.log(row.calls, row.value_sum ?? 0)' "$1"
}

command -v node >/dev/null || "$ROOT/.ci/install-packages" node
gcc -O2 -DTRACY_ENABLE -I"$headers" "$ROOT/tests/runtime/marks/tracy_zones.c" -o program \
    -L"$BUILD" -Wl,-rpath,"$BUILD" -lcallsight
for mode in events summary; do
    rm -rf traces
    expect "$mode: the program sees a profiler" ok "$(TRACE_ENABLE=1 TRACE_MODE=$mode ./program)"
    callsight analyze --format json --out report.json 2>/dev/null
    expect "$mode: a zone named by its function" "1000 499500" "$(calls_and_values step)"
    expect "$mode: a zone that is not always active" "250 500" "$(calls_and_values inner)"
    expect "$mode: an allocated location" "1000 5000" "$(calls_and_values script)"
    expect "$mode: one without a name" "1000 0" "$(calls_and_values tock)"
done

declared=$(sed -n 's/^TRACY_API .*[ *]\(___tracy_[A-Za-z_]*\)(.*/\1/p' "$headers/tracy/TracyC.h" | sort -u)
exported=$(nm -D --defined-only --format=just-symbols "$BUILD/libcallsight.so" | sort)
expect "the header declares entry points" 1 "$(grep -cx ___tracy_emit_zone_end <<<"$declared")"
expect "the library lacks none of them" "" "$(comm -23 <(echo "$declared") <(echo "$exported"))"
