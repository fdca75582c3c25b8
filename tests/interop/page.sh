#!/usr/bin/env bash
# Our web page in headless Chromium: as a file, and from `callsight ui`.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

need_node_packages
write_fixture

callsight analyze --format html --out report.html 2>/dev/null
node "$HERE/checks/page.js"
