#!/usr/bin/env bash
# speedscope, in headless Chromium, reads our Chrome and folded exports.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

need_node_packages
write_fixture

callsight analyze --format chrome --out trace.json 2>/dev/null
callsight analyze --format folded --out stacks.txt 2>/dev/null
node "$HERE/checks/speedscope.js"
