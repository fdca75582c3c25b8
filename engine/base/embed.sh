#!/bin/sh
# Prints the C source of `embedded_files` for the files named as arguments: PATH, or NAME=PATH.
set -eu
echo '#include "engine/base/embedded.h"'
number=0
for file in "$@"; do
    number=$((number + 1))
    echo "extern const char embedded_${number}[] __attribute__((visibility(\"hidden\")));"
    printf '__asm__(".pushsection .rodata\\nembedded_%d: .incbin \\"%s\\"\\n.byte 0\\n.popsection");\n' \
        "$number" "${file#*=}"
done
echo 'const EmbeddedFile embedded_files[] = {'
number=0
for file in "$@"; do
    number=$((number + 1))
    echo "    {\"${file%%=*}\", embedded_$number, $(wc -c <"${file#*=}")}, /* $(cksum <"${file#*=}") */"
done
echo '    {NULL, NULL, 0}};'
