#!/bin/sh
# jump_alignment.sh SCRATCH COMPILER...: prints the flag that keeps jumps within 32-byte lines, if
# that compiler has one. Intel's Skylake family decodes a jump across such a line afresh each time,
# which makes a hook a sixth slower. Both the Makefile and the launcher ask here.
scratch=$1
shift
for flag in -mbranches-within-32B-boundaries -Wa,-mbranches-within-32B-boundaries; do
    if "$@" -Werror "$flag" -x c -c -o "$scratch" - </dev/null 2>/dev/null; then
        echo "$flag"
        break
    fi
done
rm -f "$scratch"
