/* The launcher, with real compilers: every kind of command line that a build gives it. */
#include "tests/support/support.h"

#include "engine/base/files.h"

SANDBOX_SUITE(cc);

static void write_program(void)
{
    write_file("work.c",
               "__attribute__((noinline)) int work(int x) { __asm__ volatile(\"\"); return x; }\n");
    write_file("main.c", "int work(int);\n"
                         "int main(void) { int s = 0; for (int i = 0; i < 7; i++) s += work(i); "
                         "return s != 21; }\n");
}

static const cJSON *trace(const char *command)
{
    must("rm -rf traces && TRACE_ENABLE=1 %s", command);
    return analyze_json("traces");
}

static void assert_traced(const char *command)
{
    cr_assert_eq(row_number(trace(command), "work", "calls"), 7, "%s", command);
}

Test(cc, binary_hooks_are_the_default_and_source_hooks_see_inlined_calls)
{
    write_file("a.c", "static inline int tiny(int x) { return x + 1; }\n"
                      "int main(int n, char **v) { return tiny(n) != 2; }\n");
    for (int clang = 0; clang < 2; clang++) {
        const char *compiler = clang ? "clang" : "gcc";
        must("callsight cc %s -O2 a.c", compiler);
        cr_assert_null(find_row(trace("./a.out"), "tiny"));
        assert_contains(must("callsight analyze 2>&1"), "binary");
        must("callsight cc --hooks source %s -O2 a.c", compiler);
        const cJSON *report = trace("./a.out");
        cr_assert_eq(row_number(report, "tiny", "calls"), 1);
        assert_contains(string_in(find_row(report, "tiny"), "location"), "a.c:1");
    }
}

Test(cc, links_in_every_manner)
{
    write_program();
    static const char *const builds[] = {
        "$CC -O2 -fomit-frame-pointer -s -Wl,-s,-O1 main.c work.c",
        "$CC -std=c99 -pedantic -Werror -c main.c work.c && $CC main.o work.o",
        "$CC -static main.c work.c",
        "$CC -O2 -flto -c main.c work.c && $CC -flto main.o work.o",
        "$CC -c work.c && $CC -r work.o -o part.o && $CC main.c part.o",
        "$CC -x c - -x none work.c <main.c",
        "cp work.c work.txt && $CC main.c -xc work.txt",
        "$CC -S work.c && $CC -c work.s && $CC main.c work.o",
        "$CC -fPIC -shared -Wl,--no-undefined work.c -o libw.so && $CC main.c ./libw.so",
        "$CC -fPIC -shared work.c -o libw.so && gcc main.c ./libw.so",
        "$CC -fPIC -shared -nostdlib -Wl,-z,defs work.c -lc -o libw.so && gcc main.c ./libw.so",
        "export CCACHE_DIR=$PWD/cache && callsight cc ccache gcc -c work.c && $CC main.c work.o",
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        Outcome built = shell("rm -f a.out; CC='callsight cc gcc'; %s", builds[i]);
        cr_assert(built.status == 0 && !built.err[0], "%s: %s", builds[i], built.err);
        assert_traced("./a.out");
        cr_assert_not(path_exists("gmon.out"));
    }
}

Test(cc, reads_nested_and_very_long_response_files)
{
    write_program();
    must("mv work.c 'my work.c'");
    write_file("inner", "\"my work.c\" -o my\\ work.o");
    write_file("outer", "-c\r\n@inner\n");
    must("callsight cc gcc @outer");
    must(
        "(seq -f -Lfolder%%g 9000; echo main.c \"'my work.o'\") >long && callsight cc clang @long");
    cr_assert_neq(shell("echo @loop >loop && callsight cc gcc @loop").status, 0);
    must("callsight cc gcc main.c 'my work.o'");
    assert_traced("./a.out");
}

Test(cc, leaves_preprocessing_and_queries_alone)
{
    write_program();
    cr_assert_str_eq(must("callsight cc gcc -MM main.c"), "main.o: main.c\n");
    cr_assert_str_eq(must("callsight cc gcc --version"), must("gcc --version"));
    cr_assert_str_eq(must("callsight cc gcc -v 2>&1"), must("gcc -v 2>&1"));
    cr_assert_str_eq(must("echo CALLSIGHT_ENABLE | callsight cc gcc -E -P -x c -"), "1\n");
    must("callsight cc clang -Werror -fsyntax-only main.c");
    must("echo 'int f(void);' >f.h && callsight cc gcc f.h && test -f f.h.gch");
    must("echo >empty.s && callsight cc clang -Werror -c empty.s");
}

Test(cc, a_configure_probe_fails_as_it_would_without_us)
{
    write_program();
    static const char *const probes[] = {"-march=none -c main.c", "-fnone -c main.c",
                                         "-c missing.c"};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        Outcome plain = shell("gcc %s", probes[i]), ours = shell("callsight cc gcc %s", probes[i]);
        cr_assert_neq(plain.status, 0);
        cr_assert_eq(ours.status, plain.status);
        cr_assert_str_eq(ours.err, plain.err);
    }
}

Test(cc, two_step_compiles_write_the_usual_dependency_file)
{
    write_program();
    must("mkdir out && callsight cc --hooks source clang -MMD -c main.c -o out/x.o");
    cr_assert_str_eq(read_file("out/x.d"), "out/x.o: main.c\n");
    must("callsight cc --hooks source clang -Wp,-MMD,deps -c work.c && test -f work.o");
    cr_assert_str_eq(read_file("deps"), "work.o: work.c\n");
}

Test(cc, a_program_without_a_c_library_still_links)
{
    write_file("bare.c", "void _start(void) { for (;;); }\n");
    must("callsight cc gcc -nostdlib -static bare.c");
}

Test(cc, optimisations_do_not_change_counts)
{
    write_file("a.c",
               "#include <stdio.h>\n"
               "volatile int n;\n"
               "__attribute__((noinline)) static void left(void) { n += 3; }\n"
               "__attribute__((noinline)) static void right(void) { n += 3; }\n"
               "void guarded(int x) { if (__builtin_expect(x < 0, 1)) return;\n"
               "  for (int i = 0; i < x; i++) { puts(\"a\"); printf(\"%d\", n); puts(\"b\");\n"
               "    printf(\"%d %d\", n, i); puts(\"c\"); printf(\"%d %d\", x, n); } n++; }\n"
               "void (*volatile through)(int) = guarded;\n"
               "int main(void) { left(); right(); right(); through(1); through(1); return 0; }\n");
    must("callsight cc gcc -O2 -fuse-ld=gold -ffunction-sections -Wl,--icf=all a.c");
    const cJSON *report = trace("./a.out");
    cr_assert_eq(row_number(report, "left", "calls"), 1);
    cr_assert_eq(row_number(report, "right", "calls"), 2);
    cr_assert_eq(row_number(report, "guarded", "calls"), 2);
}

Test(cc, a_tail_call_stays_inside_its_caller_unless_asked_for)
{
    write_program();
    write_file("main.c", "int work(int);\n"
                         "__attribute__((noinline)) int tail(int x) { return work(x); }\n"
                         "int main(void) { return tail(1) != 1; }\n");
    const char *paths = "&& callsight run --format folded -- ./a.out";
    assert_contains(must("callsight cc gcc -O2 main.c work.c %s", paths), "main;tail;work ");
    assert_contains(must("callsight cc gcc -O2 -foptimize-sibling-calls main.c work.c %s", paths),
                    "main;work ");
}

Test(cc, time_after_a_jump_is_not_the_abandoned_calls)
{
    write_file("a.c", "#include <setjmp.h>\n#include <unistd.h>\njmp_buf back;\n"
                      "void fail(void) { usleep(20000); longjmp(back, 1); }\n"
                      "int main(void) { if (!setjmp(back)) fail(); return usleep(20000); }\n");
    must("callsight cc gcc a.c");
    const cJSON *report = trace("./a.out");
    cr_assert_geq(row_number(report, "fail", "self_ms"), 19);
    cr_assert_geq(row_number(report, "main", "self_ms"), 19);
}

Test(cc, source_hooks_leave_system_headers_out)
{
    write_file("a.cpp", "#include <utility>\n"
                        "int main() { int a = 1, b = 0; std::swap(a, b); return a; }\n");
    for (int clang = 0; clang < 2; clang++) {
        must("callsight cc --hooks source %s a.cpp", clang ? "clang++" : "g++");
        cr_assert_eq(cJSON_GetArraySize(json_member(trace("./a.out"), "rows")), 1);
    }
}

Test(cc, explains_why_source_hooks_cannot_link)
{
    write_file("a.c", "inline int twice(int x) { return 2 * x; }\n"
                      "int main(int n, char **v) { return twice(n) != 2; }\n");
    Outcome failed = shell("callsight cc --hooks source gcc -O2 a.c");
    cr_assert_neq(failed.status, 0);
    assert_contains(failed.err, "undefined reference");
    assert_contains(failed.err, "--hooks binary");
    must("callsight cc --hooks binary gcc -O2 a.c && ./a.out");
}

Test(cc, refuses_what_it_cannot_do)
{
    write_program();
    write_file("bad.config", "exlude main.c\n");
    static const char *const cases[][2] = {
        {"no-such-gcc -c main.c", "cannot find the compiler"},
        {"true -c main.c", "does not answer as GCC or Clang"},
        {"--hooks binary aarch64-linux-gnu-gcc -c main.c", "use --hooks source"},
        {"--config missing gcc -c main.c", "missing"},
        {"--config bad.config gcc -c main.c", "bad.config:1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = shell("callsight cc %s", cases[i][0]);
        cr_assert_neq(outcome.status, 0);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(cc, parallel_links_and_names_of_one_compiler_share_one_runtime)
{
    write_program();
    write_file("spy", "#!/bin/sh\ncase $* in *' -c '*trace.c) echo once >>compiled;; esac\n"
                      "exec gcc \"$@\"\n");
    must("chmod +x spy && cp spy twin && export CALLSIGHT_HOME=$PWD/home && "
         "callsight cc gcc -c main.c work.c && "
         "seq 4 | xargs -P 4 -I N callsight cc ./spy main.o work.o -o pN && "
         "callsight cc ./twin main.o work.o -o p5");
    cr_assert_str_eq(read_file("compiled"), "once\n");
    assert_traced("./p4");
    assert_traced("./p5");
}
