#!/usr/bin/env bash
# Prints a trace folder as one input for targets/folder.c. Usage: pack.sh FOLDER
set -euo pipefail

for file in "$1"/trace.*; do
    printf '\n==> %s\n' "${file##*/}"
    perl -0777 -pe 's/\0(\0{63,30000})/"\xFE\xED\xFA" . pack("v", length $1)/ge' "$file"
done
