#!/usr/bin/env bash
# A C and a C++ project, built and traced with a current GCC, Clang and CMake.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

need_conda_environment gcc15 gcc=15 gxx=15 cmake ninja
need_conda_environment clang21 clang=21 clangxx=21 clang-tools=21
mkdir tools
ln -s "$TOOLS"/gcc15/bin/{cmake,ninja} tools
export PATH=$PWD/tools:$PATH CMAKE_GENERATOR=Ninja
cp -r "$HERE/toolchains" project
cd project

build() {
    callsight build "$@" >../log 2>&1 || { cat ../log; exit 1; }
}

# calls PROGRAM: each function of the project that it calls, as NAME=CALLS@FILE.
calls() {
    callsight run --overhead off --no-samples --format json --top 0 --out ../report.json \
        -- ".callsight/build/$1" 2>../log || { cat ../log >&2; exit 1; }
    python3 -c 'import json, sys
rows = [row for row in json.load(sys.stdin)["rows"] if row["kind"] != "library"]
print(*sorted("%s=%d@%s" % (row["function"], row["calls"], row["location"].split(":")[0])
              for row in rows), sep="; ")' <../report.json
}

# check_project WHAT
check_project() {
    local cxx="Counter::next(this Counter&)=10@modern.cc; also_in_module@work(int)=10@work.cppm"
    cxx+="; in_module@work(int)=10@work.cppm; int constrained<int>(int)=10@modern.cc"
    cxx+="; main=1@modern.cc"
    rm -f trace.config
    build
    expect "$1: C" "main=1@plain.c; step=10@step.h" "$(calls plain)"
    expect "$1: C++" "$cxx" "$(calls modern)"
    printf '%s\n' 'exclude step.h' 'exclude-func also_in' >trace.config
    build
    expect "$1: C with a selection" "main=1@plain.c" "$(calls plain)"
    expect "$1: C++ with a selection" "${cxx/also_in_module@work(int)=10@work.cppm; /}" \
        "$(calls modern)"
}

PATH=$TOOLS/gcc15/bin:$PATH CC=gcc CXX=g++ check_project "GCC on PATH"
CC=$TOOLS/clang21/bin/clang CXX=$TOOLS/clang21/bin/clang++ check_project "Clang by its path"

rm trace.config
PATH=$TOOLS/clang21/bin:$PATH CC=clang CXX=clang++ build --hooks source --target modern
expect "Clang on PATH, with source hooks" 1 "$(calls modern | grep -c ' in_module@work(int)=10')"

echo 'int next(int); int step(int n) { [[gnu::musttail]] return next(n); }' >tail.c
callsight cc "$TOOLS/gcc15/bin/gcc" -O2 -c tail.c
callsight cc --hooks source "$TOOLS/gcc15/bin/gcc" -O2 -c tail.c 2>../log || true
expect "GCC refuses musttail under source hooks" 1 "$(grep -c 'use --hooks binary' ../log)"
