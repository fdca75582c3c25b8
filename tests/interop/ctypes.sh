#!/usr/bin/env bash
# Python loads our library through ctypes, under `callsight run`.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

command -v python3 >/dev/null || skip "it needs python3"
client=$HERE/checks/ctypes_client.py
callsight run --top 0 --format json --out report.json -- python3 "$client" mark "$BUILD/libcallsight.so"
python3 "$client" check report.json
