#!/usr/bin/env bash
# A report on 200,000 functions, beside binutils' addr2line naming the same functions.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

UNITS=100
FUNCTIONS_A_UNIT=2000

awk -v count=$FUNCTIONS_A_UNIT 'BEGIN {
    for (i = 0; i < count; i++) printf "static void UNIT_f%d(void)\n{\n}\n", i
    print "__attribute__((constructor)) static void UNIT_all(void)\n{"
    for (i = 0; i < count; i++) printf "    UNIT_f%d();\n", i
    print "}"
}' >UNIT.c
echo 'int main(void) { return 0; }' >main.c
# Renaming the assembly is far quicker than compiling every unit.
gcc -g -finstrument-functions -S UNIT.c
for unit in $(seq $UNITS); do
    sed "s/UNIT/unit$unit/g" UNIT.s | as -o "unit$unit.o"
done
callsight cc --hooks source gcc main.c unit*.o -o app
TRACE_ENABLE=1 ./app
strip -o bare app
nm app | awk '/ t unit/ { print $1 }' >addresses

named=$(best_seconds 3 callsight analyze)
unnamed=$(best_seconds 3 callsight analyze --exe bare)
peer=$(best_seconds 1 sh -c 'addr2line -f -e app <addresses')
figure "analyze, $(wc -l <addresses) functions" "$(calculate "$named") s" \
    "$(calculate "$named / $unnamed") times the same without symbols"
figure "addr2line, the same functions" "$(calculate "$peer") s" \
    "$(calculate "$peer / $named") times analyze"
figure "analyze, peak memory" "$(peak_mb callsight analyze) MB" \
    "$(peak_mb callsight analyze --exe bare) MB without symbols"
