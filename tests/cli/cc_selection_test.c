/* A function that is not selected makes no hook call, and one that is loses none. */
#include "tests/support/support.h"

SANDBOX_SUITE(cc_selection);

/* The names hold one another, which GCC's own exclude lists cannot tell apart. */
static void write_program(void)
{
    write_file("lib/util.h", "static inline int step(int x) { return x + 1; }\n"
                             "static inline int step_twice(int x) { return step(step(x)); }\n");
    write_file("lib/other.c", "volatile int sink;\n"
                              "__attribute__((noinline)) void other(int x) { sink = x; }\n");
    write_file(
        "main.c",
        "#include \"lib/util.h\"\n"
        "extern volatile int sink; void other(int);\n"
        "#define KEPT __attribute__((noinline))\n"
        "KEPT static void sort(int x) { sink = step_twice(x); }\n"
        "KEPT void sort_all(int x) { sort(x); sort(x + 1); other(x); sink++; }\n"
        "KEPT void lonely(int x) { sink = x; }\n"
        "int main(int n, char **v) { sort_all(n); sort_all(n); lonely(n); return sink != 1; }\n");
}

/* "name=calls ..." in the order of the names. */
static const char *counts(const char *config, const char *build, const char *runner)
{
    static const char *const names[] = {"lonely",   "main", "other",     "sort",
                                        "sort_all", "step", "step_twice"};
    write_file("trace.config", config);
    must("rm -rf traces && callsight cc %s main.c lib/other.c && TRACE_ENABLE=1 %s ./a.out", build,
         runner);
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(number_in(report, "unmatched_exits") + number_in(report, "unclosed_enters"), 0,
                 "%s", build);
    const char *text = "";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (find_row(report, names[i]))
            text = formatted("%s%s=%g ", text, names[i], row_number(report, names[i], "calls"));
    return text;
}

static void check_binary_hooks(const char *build)
{
    cr_assert_str_eq(counts("exclude-symbol sort\nexclude lib/other.c\n", build, ""),
                     "lonely=1 main=1 sort_all=2 ", "%s", build);
}

static void check_source_hooks(const char *build, const char *runner)
{
    cr_assert_str_eq(
        counts("hooks source\nexclude-symbol sort\nexclude-symbol step\nexclude-func lone\n", build,
               runner),
        "main=1 other=2 sort_all=2 step_twice=4 ", "%s", build);
}

Test(cc_selection, under_gcc)
{
    write_program();
    static const char *const builds[] = {"gcc -O2", "gcc -O2 -flto",
                                         "gcc -O2 -fno-plt -Wl,--no-relax",
                                         "gcc -O1 -fuse-ld=mold -gsplit-dwarf"};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        check_binary_hooks(builds[i]);
        check_source_hooks(builds[i], "");
    }
}

Test(cc_selection, under_clang)
{
    write_program();
    check_binary_hooks("clang -O2");
    check_source_hooks("clang -O2", "");
    check_binary_hooks("clang -O2 -flto=thin -fuse-ld=lld");
}

Test(cc_selection, on_other_machines)
{
    write_program();
    check_source_hooks("aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64");
    check_source_hooks("arm-linux-gnueabihf-gcc -O2 -static", "qemu-arm");
    check_source_hooks("powerpc-linux-gnu-gcc -O2 -static", "qemu-ppc");
    check_source_hooks("s390x-linux-gnu-gcc -O2 -static", "qemu-s390x");
}

Test(cc_selection, by_file_header_subtree_and_regex)
{
    write_program();
    for (int clang = 0; clang < 2; clang++) {
        const char *build = clang ? "--hooks source clang -O1" : "--hooks source gcc -O1";
        cr_assert_str_eq(counts("exclude lib\n", build, ""), "lonely=1 main=1 sort=4 sort_all=2 ");
        cr_assert_str_eq(counts("include other.c\n", build, ""), "other=2 ");
        cr_assert_str_eq(counts("include-func sort_all 1\n", build, ""),
                         "other=2 sort=4 sort_all=2 ");
        cr_assert_str_eq(counts("exclude-func /^s/\n", build, ""), "lonely=1 main=1 other=2 ");
    }
}

Test(cc_selection, a_c_function_may_be_written_with_brackets)
{
    write_program();
    cr_assert_str_eq(counts("exclude-symbol sort()\nexclude-func ely()\nexclude-func oth()\n",
                            "--hooks binary clang -O2", ""),
                     "main=1 other=2 sort_all=2 ");
}

Test(cc_selection, an_amalgamation_goes_by_its_own_name_and_by_those_of_its_parts)
{
    write_program();
    must("sed -i '1i #line 1 \"part.c\"' lib/other.c");
    static const char *const builds[] = {"gcc -O2", "clang -O2"};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        cr_assert_str_eq(counts("include part.c\n", builds[i], ""), "other=2 ");
        cr_assert_str_eq(counts("exclude other.c\n", builds[i], ""),
                         "lonely=1 main=1 sort=4 sort_all=2 ");
    }
}

Test(cc_selection, an_unselected_function_has_the_code_of_a_plain_build)
{
    write_program();
    write_file("trace.config", "exclude-symbol lonely\n");
    static const char *const builds[][2] = {
        {"gcc", "source"}, {"clang", "source"}, {"clang", "binary"}};
    const char *size = "nm -S main.o | awk '$4 == \"lonely\" { print $2 }' | grep .";
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++)
        cr_assert_str_eq(must("callsight cc --hooks %s %s -O2 -c main.c && %s", builds[i][1],
                              builds[i][0], size),
                         must("%s -O2 -c main.c && %s", builds[i][0], size));
}

Test(cc_selection, holds_when_only_the_compile_was_given_the_config)
{
    write_program();
    write_file("mine.config", "exclude-symbol sort\n");
    for (int lto = 0; lto < 2; lto++) {
        must("callsight cc --config mine.config gcc -O2 %s -c main.c", lto ? "-flto" : "");
        must("rm -rf traces && callsight cc gcc main.o lib/other.c && TRACE_ENABLE=1 ./a.out");
        const cJSON *report = analyze_json("traces");
        cr_assert(!find_row(report, "sort") && find_row(report, "sort_all") &&
                  find_row(report, "other"));
    }
}

Test(cc_selection, cpp_names_in_a_shared_library)
{
    write_file("lib.cpp", "namespace { struct Box { int pop(int x) { return x; } int pop_all() { "
                          "return pop(1) + pop(2); } }; }\n"
                          "template <class T> T same(T x) { return x; }\n"
                          "int entry() { return Box().pop_all() + same(1) + (int)same(1L); }\n");
    write_file("main.cpp", "int entry(); int main() { return entry() != 5; }\n");
    write_file("trace.config",
               "exclude-symbol Box::pop\nexclude-symbol \"long same<long>(long)\"\n");
    must("g++ -c main.cpp");
    static const char *const builds[] = {"g++", "--hooks source g++ -O2", "clang++"};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        must("rm -rf traces && callsight cc %s -fPIC -shared lib.cpp -o lib.so && g++ main.o "
             "./lib.so && TRACE_ENABLE=1 ./a.out",
             builds[i]);
        const cJSON *report = analyze_json("traces");
        cr_assert_eq(cJSON_GetArraySize(json_member(report, "rows")), 3, "%s", builds[i]);
        cr_assert_eq(row_number(report, "(anonymous namespace)::Box::pop_all()", "calls"), 1);
        cr_assert_eq(row_number(report, "int same<int>(int)", "calls"), 1);
    }
}
