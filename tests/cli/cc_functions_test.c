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
}
#endif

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
