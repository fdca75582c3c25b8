#!/usr/bin/env bash
# Makes one sample of each stored format with the callsight and trace_stream on PATH, in a new
# folder. The files hold that folder's path. Usage: record.sh FOLDER
set -euo pipefail

mkdir "$1"
cp "$(dirname "$0")"/{sample.c,crowd.c,plain.c,values.c,locks.c,parent.c,../cli/run_programs/earlier_runtime.c} "$1"
cd "$1"
export CALLSIGHT_HOME=$PWD/home
run() { callsight run "$@" -- ./sample >/dev/null; }

printf '%s\n' 'exclude-func unused' 'counter page-faults' 'counter-func nap' 'counter-min 0' >trace.config
callsight cc cc -g -pthread -o sample sample.c
objcopy --only-keep-debug sample sample.debug

run --dir events
run --dir summary --mode summary
run --dir tree --mode tree
run --dir snapshot --ring 1 --slower-than nap=1ms
run --dir repeated --repeat 3 --format json --top 0 --out report.json

callsight cc cc -g -pthread -o crowd crowd.c
objcopy --only-keep-debug crowd crowd.debug
callsight run --dir annex --max-mb 1 --overhead off --no-samples --no-waits -- ./crowd >/dev/null

echo 'void work(void) {} int main(void) { for (int i = 0; i < 7; i++) work(); }' >earlier.c
cc -c earlier_runtime.c
cc -g -finstrument-functions -fPIE -pie -o earlier.debug earlier.c earlier_runtime.o
callsight run --dir earlier --no-samples --no-waits -- ./earlier.debug >/dev/null
objcopy --only-keep-debug earlier.debug

cc -O2 -g -o plain plain.c
callsight run --dir patched --config /dev/null --format json --top 0 --out patched.json -- ./plain

cc -O2 -g -o requests values.c
callsight run --dir values --config /dev/null --no-samples --no-waits --memory --args serve \
    --args 'serve:request->path' -- ./requests >/dev/null

callsight cc cc -O2 -g -pthread -o stuck locks.c
callsight run --dir locks --config /dev/null --no-samples --timeout 2 -- ./stuck >/dev/null

callsight cc cc -O2 -g -o reaper parent.c
callsight run --dir parent --config /dev/null --no-samples --format json --top 0 --out parent.json \
    -- prlimit --as=1073741824 --core=0 ./reaper

callsight serve --host 127.0.0.1 --port 0 --out stream >address &
trap 'kill $! && wait' EXIT
until [ -s address ]; do kill -0 $! && sleep 0.1; done
TRACE_ENABLE=1 TRACE_SHM=/callsight-sample-$$ ./sample
trace_stream /callsight-sample-$$ 127.0.0.1 "$(grep -o '[0-9]*$' address | head -1)"

mkdir .callsight
run --dir kept --mode tree --timeout 30 --skip leaf
callsight browse --pane project --screenshot --keys 'b t r u e enter' >/dev/null
mkdir history
mv .callsight/{run.json,runs,build-command.json} history

chmod -x ./*.debug
rm -r .callsight address home kept repeated sample crowd plain requests stuck reaper ./*.[co]
