/* Unusual functions and side files, through the launcher, with each compiler and kind of hook. */
#include "tests/support/support.h"

#include "engine/base/array.h"

SANDBOX_SUITE(cc_functions);

static const char *const launchers[] = {
    "callsight cc --hooks binary gcc", "callsight cc --hooks source gcc",
    "callsight cc --hooks binary clang", "callsight cc --hooks source clang"};

static const cJSON *trace(void)
{
    must("rm -rf traces && TRACE_ENABLE=1 ./a.out");
    return analyze_json("traces");
}

#ifdef __x86_64__
Test(cc_functions, naked_functions_are_left_alone)
{
    write_file("bare.h", "#define BARE __attribute__((noinline, __naked__))\n");
    write_file("a.c",
               "#include \"bare.h\"\n"
               "BARE int next(int a) { __asm__(\"lea 1(%rdi), %eax; ret\"); }\n"
               "[[gnu::naked]] int twice(int a) { __asm__(\"lea (%rdi,%rdi), %eax; ret\"); }\n"
               "__attribute__((noinline)) int next_of(int naked) {\n"
               "    const char *text = \"__attribute__((naked))\";\n"
               "    switch (naked) { case 9: naked++; /* falls through */ case 8: naked++; }\n"
               "    return next(naked) + text[22]; }\n"
               "int main(int n, char **v) { (void)v; return twice(next_of(n)) != 4; }\n");
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        must("rm -f a.d; %s -std=gnu2x -O2 -Wextra -Wno-unused-parameter -Werror -MMD -c a.c && %s "
             "a.o && grep '^a.o:.*bare.h' a.d",
             launchers[i], launchers[i]);
        const cJSON *report = trace();
        cr_assert(!find_row(report, "next") && !find_row(report, "twice"), "%s", launchers[i]);
        cr_assert_str_eq(string_in(find_row(report, "next_of"), "location"), "a.c:4");
    }
    assert_contains(must("%s -std=gnu2x -Wmissing-prototypes -c a.c 2>&1", launchers[0]),
                    "no previous prototype");
    assert_contains(must("touch trace.config && callsight flags --config trace.config -- a.c 2>&1"),
                    "bare.h:1: hooks can destroy");
}

/* The stand-in for the compiler notes each time that it is asked to preprocess. */
static bool is_preprocessed(const char *flags)
{
    must("rm -f asked; callsight cc ./gcc %s -c a.c", flags);
    return shell("test -e asked").status == 0;
}

Test(cc_functions, only_a_source_that_may_be_naked_is_preprocessed)
{
    write_file("gcc", "#!/bin/sh\ncase $* in *'-E -w'*) touch asked;; esac\nexec gcc \"$@\"\n");
    write_file("a.c", "#include <limits.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                      "#include <own.h>\nint snaked;\n");
    write_file("plain/own.h", "#pragma once\n#include \"../plain/own.h\"\n");
    write_file("far/own.h", "/* */ # /* */ include \\\n \"near/bare.h\"\n");
    write_file("far/near/bare.h", "#define BARE __attribute__((naked))\n");
    write_file("next/own.h", "#include_next <own.h>\n");
    write_file("computed/own.h", "#define NAME \"../far/own.h\"\n#include NAME\n");
    must("chmod +x gcc");
    cr_assert(!is_preprocessed("-Iplain -O2 -Wp,-D_FORTIFY_SOURCE=2 -MMD"));
    static const char *const ways[] = {"-Ifar",
                                       "-isystem far",
                                       "-I next -idirafter far",
                                       "-Icomputed",
                                       "-Wp,-Ifar",
                                       "-Iplain -include far/own.h",
                                       "-Iplain '-DBARE=__attribute__((naked))'"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        cr_assert(is_preprocessed(ways[i]), "%s", ways[i]);
}

Test(cc_functions, a_function_with_target_clones_has_its_name)
{
    write_file(
        "a.c",
        "__attribute__((target_clones(\"avx2\", \"default\"))) int scale(int x) { return x * 3; }\n"
        "int main(int n, char **v) { return scale(n) != 3; }\n");
    static const char *const manners[] = {"", "-fno-pie -no-pie", "-static",
                                          "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld"};
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
        must("%s -O2 %s a.c", launchers[1], manners[i]);
        cr_assert_str_eq(string_in(find_row(trace(), "scale"), "location"), "a.c:1", "%s",
                         manners[i]);
    }
}

Test(cc_functions, one_construction_or_destruction_counts_once)
{
    write_file("a.cpp",
               "volatile int x;\nstruct V { virtual ~V() { x++; } };\n"
               "struct AC1 : virtual V { AC1(); ~AC1(); };\nstruct B : AC1 { B(); ~B(); };\n"
               "OWN AC1::AC1() { x++; x++; x++; x++; x++; x++; }\nOWN AC1::~AC1() { x++; x++; x++; "
               "x++; x++; x++; }\n"
               "B::B() { x++; }\nB::~B() { x++; }\n"
               "int main() { { AC1 a, b; B c; } V *volatile v = new AC1; delete v; }\n");
    static const char *const manners[] = {"-O0 -DOWN=", "-Os '-DOWN=[[gnu::noinline]]'",
                                          "-O2 '-DOWN=[[gnu::noinline]]' -fPIC -shared -o liba.so"};
    for (size_t i = 0; i < COUNT_OF(launchers) * COUNT_OF(manners); i++) {
        const char *launcher = launchers[i / COUNT_OF(manners)],
                   *manner = manners[i % COUNT_OF(manners)];
        must("%s %s a.cpp -lstdc++ %s", launcher, manner,
             strstr(manner, "shared") ? "&& gcc ./liba.so" : "");
        const cJSON *report = trace();
        cr_assert_eq(row_number(report, "AC1::AC1()", "calls"), 4, "%s %s", launcher, manner);
        cr_assert_eq(row_number(report, "AC1::~AC1()", "calls"), 4, "%s %s", launcher, manner);
    }
    must("%s -O2 -DOWN= a.cpp -lstdc++", launchers[3]);
    cr_assert_eq(row_number(trace(), "AC1::~AC1()", "calls"), 4, "inlined into its wrapper");
}
#endif

Test(cc_functions, a_source_that_was_compiled_past_the_launcher_is_named)
{
    static const char *const names[] = {"past", "member", "unused", "excluded"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        write_file(formatted("%s.c", names[i]),
                   formatted("int %s(void) { return 0; }\n", names[i]));
    write_file("a.c", "int past(void), member(void), excluded(void);\nint main(void) { return "
                      "past() + member() + excluded(); }\n");
    write_file("some.config", "exclude excluded.c\n");
    must("gcc -c past.c member.c unused.c && ar rc libm2.a member.o unused.o");
    for (int clang = 0; clang < 2; clang++) {
        must("cc=%s; callsight cc --config some.config $cc -c excluded.c && callsight cc $cc a.c "
             "past.o excluded.o -L . -lm2",
             clang ? "clang" : "gcc");
        cr_assert(has_notice(trace(), "a.out has no hooks in past.c, member.c, so"));
    }

    write_file("Makefile",
               "P = /usr/bin\napp: a.o past.o member.o excluded.o\n\t$(CC) -o $@ $^\n"
               "\t$(P)/gcc -shared -o libu.so unused.c\npast.o:\n\t$(P)/gcc -c past.c\n");
    const char *log = must("callsight build --config some.config 2>&1");
    assert_contains(log, "app has no hooks in past.c, so");
    assert_contains(log, "libu.so was linked without callsight's runtime");
}

Test(cc_functions, a_function_has_a_row_whichever_header_declares_it)
{
    write_file("a.c",
               "#include <ctype.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
               "#define OWN __attribute__((noinline))\nvolatile int count;\n"
               "OWN int rand(void) { return count++; }\n"
               "OWN int (toascii)(int c) { return count++; }\n"
               "OWN unsigned sleep(n) unsigned n; { return count++; }\n"
               "int main(void) { rand(); (toascii)(1); sleep(1); return atoi(\"3\") != count; }\n");
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        must("%s -O2 -fno-builtin -w a.c", launchers[i]);
        const cJSON *report = trace();
        static const char *const names[] = {"rand", "toascii", "sleep"};
        for (size_t n = 0; n < COUNT_OF(names); n++)
            cr_assert_eq(row_number(report, names[n], "calls"), 1, "%s", launchers[i]);
        cr_assert_str_eq(string_in(find_row(report, "rand"), "location"), "a.c:6");
        cr_assert_null(find_row(report, "atoi"));
    }
    must("callsight cc gcc -O2 -flto -fno-builtin -w a.c");
    cr_assert_str_eq(string_in(find_row(trace(), "rand"), "location"), "a.c:6");
    write_file("some.config", "exclude *.h\n");
    must("callsight cc --config some.config gcc -O2 -fno-builtin -w a.c");
    cr_assert_eq(row_number(trace(), "rand", "calls"), 1);
#ifdef __x86_64__
    must("gcc -O2 -g -fno-builtin -w a.c && callsight run ./a.out");
    cr_assert_str_eq(string_in(find_row(analyze_json(""), "rand"), "location"), "a.c:6");
#endif
}

static const char *files_made_by(const char *compiler)
{
    return must(
        "rm -rf w && mkdir -p w/out && cd w && "
        "cc='%s --coverage -g -gsplit-dwarf -fstack-usage -MMD' && "
        "$cc -c ../a.c -o out/first.o && $cc out/first.o -o one && ./one && "
        "$cc ../a.c -o out/two && out/two && find . -type f | sort && cut -d: -f1 -s out/first.d",
        compiler);
}

Test(cc_functions, side_files_are_those_of_a_plain_build)
{
    write_file(
        "a.c",
        "#include <stdlib.h>\nint rand(void) { return 0; }\nint main(void) { return rand(); }\n");
    write_file("trace.config", "exclude-symbol spare\n");
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *plain = files_made_by(strrchr(launchers[i], ' '));
        assert_contains(plain, "out/first.gcda");
        cr_assert_str_eq(files_made_by(launchers[i]), plain);
    }
}
