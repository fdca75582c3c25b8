#!/usr/bin/env bash
# tsc checks the JSDoc types of the page and of the checks here.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

need_node_packages

check() {
    "$TOOLS/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --noUnusedLocals \
        --noUnusedParameters --skipLibCheck --target es2022 --typeRoots "$NODE_PATH/@types" "$@"
}
check "$ROOT"/engine/export/page/*.js
echo "ok: the page"
# Imports resolve from the folder of the file that has them.
cp -r "$HERE/checks" .
ln -s "$NODE_PATH" node_modules
check --module node16 checks/*.js
echo "ok: the checks"
