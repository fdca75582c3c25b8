/* What newer toolchains and other ways to build bring, as far as Debian 12's tools can show it.
 * tests/interop/toolchains.sh has the current compilers themselves. */
#include "tests/support/support.h"

#include "engine/base/array.h"
#include "engine/base/files.h"

SANDBOX_SUITE(toolchains);

#define WORK "__attribute__((noinline)) int work(int x) { __asm__ volatile(\"\"); return x; }\n"
#define MAIN "int main(void) { int s = 0; for (int i = 0; i < 7; i++) s += work(i); return !s; }\n"

static const cJSON *trace(const char *program)
{
    must("rm -rf traces && TRACE_ENABLE=1 %s", program);
    return analyze_json("traces");
}

Test(toolchains, a_static_musl_program_has_names)
{
    write_file("a.c", WORK MAIN);
    must("callsight cc musl-gcc -O2 -static a.c");
    cr_assert_str_eq(string_in(find_row(trace("./a.out"), "work"), "location"), "a.c:1");
}

/* Neither musl nor a sanitizer gives its symbols versions. */
Test(toolchains, a_library_may_refer_to_a_wrapped_function_without_a_version)
{
    write_file("work.c", WORK);
    write_file("a.c", "int work(int);\n" MAIN);
    must("callsight cc musl-gcc -O2 -shared -fPIC work.c -o libwork.so && "
         "callsight cc musl-gcc -O2 a.c -L. -lwork -Wl,-rpath,.");
    cr_assert_eq(row_number(trace("./a.out"), "work", "calls"), 7);
}

Test(toolchains, debug_info_may_be_compressed_with_zstd)
{
    write_file("work.h", "static " WORK);
    write_file("a.c", "#include \"work.h\"\n" MAIN);
    write_file("trace.config", "exclude work.h\n");
    must("callsight cc gcc -O2 -Wl,--compress-debug-sections=zstd a.c && readelf -t a.out | grep "
         "ZSTD");
    const cJSON *report = trace("./a.out");
    cr_assert_str_eq(string_in(find_row(report, "main"), "location"), "a.c:2");
    cr_assert_null(find_row(report, "work"));
}

Test(toolchains, a_precompiled_header_follows_a_changing_selection)
{
    write_file("all.h", "#pragma once\ninline " WORK);
    write_file("main.cpp", MAIN);
    write_file("other.cpp", "struct S { S() {} } s;\n");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app CXX)\n"
                                 "add_compile_options(-Werror -Werror=invalid-pch)\n"
                                 "add_executable(app main.cpp other.cpp)\n"
                                 "target_precompile_headers(app PRIVATE all.h)\n");
    static const char *const configs[] = {"include main.cpp\n", "exclude-symbol work\n", ""};
    for (size_t i = 0; i < 2 * COUNT_OF(configs); i++) {
        size_t config = i % COUNT_OF(configs);
        write_file("trace.config", configs[config]);
        must("CXX=%s callsight build", i == config ? "g++" : "clang++");
        const cJSON *report = trace(".callsight/build/app");
        cr_assert_eq(row_number(report, "main", "calls"), 1);
        if (config == 1)
            cr_assert_null(find_row(report, "work(int)"));
        if (config == 2)
            cr_assert_eq(row_number(report, "work(int)", "calls"), 7);
    }
}

Test(toolchains, a_module_unit_gets_hooks)
{
    write_file("work.cppm", "export module work;\nexport " WORK);
    write_file("main.cpp", "import work;\n" MAIN);
    must("CXX='callsight cc clang++ -std=c++20 -O2 -fprebuilt-module-path=.' && "
         "$CXX --precompile work.cppm -o work.pcm && $CXX -c work.pcm main.cpp && "
         "$CXX main.o work.o");
    cr_assert_eq(row_number(trace("./a.out"), "work(int)", "calls"), 7);
}

Test(toolchains, member_functions_that_follow_padding_have_their_names)
{
    write_file("a.cpp", "struct S { virtual void a(); virtual void b(); void c(); void d(); };\n"
                        "#define DEFINE(f, odd) void S::f() { __asm__ volatile(odd); }\n"
                        "DEFINE(c, \"\") DEFINE(a, \"clc\") DEFINE(b, \"\") DEFINE(d, \"clc\")\n"
                        "int main() { S s, *volatile p = &s; p->a(); p->b(); s.c(); s.d(); }\n");
    must("callsight cc g++ -O1 -fno-inline -fno-pie -no-pie a.cpp");
    const cJSON *report = trace("./a.out");
    for (int name = 'a'; name <= 'd'; name++)
        cr_assert_eq(row_number(report, formatted("S::%c()", name), "calls"), 1);
}

Test(toolchains, source_hooks_see_a_resumed_coroutine)
{
    write_file("a.cpp", "#include <coroutine>\n" WORK "struct Task { struct promise_type;\n"
                        "  using Handle = std::coroutine_handle<promise_type>;\n"
                        "  struct promise_type {\n"
                        "  Task get_return_object() { return {Handle::from_promise(*this)}; }\n"
                        "  std::suspend_always initial_suspend() { return {}; }\n"
                        "  std::suspend_always final_suspend() noexcept { return {}; }\n"
                        "  void return_void() {} void unhandled_exception() {} };\n"
                        "  Handle handle; };\n"
                        "Task body() { work(1); co_await std::suspend_always{}; work(2); }\n"
                        "int main() { auto h = body().handle; h(); h(); h.destroy(); }\n");
    must("callsight cc --hooks source clang++ -std=c++20 -O2 a.cpp");
    const cJSON *report = trace("./a.out");
    cr_assert_eq(row_number(report, "body()", "calls"), 1);
    cr_assert_eq(row_number(report, "body() [clone .resume]", "calls"), 2);
    assert_contains(must("callsight analyze --format folded"), "[clone .resume];work(int) ");
}

Test(toolchains, a_compiler_that_fails_only_with_hooks_gets_a_way_out)
{
    write_file("fussy-gcc",
               "#!/bin/sh\ncase \" $* \" in *' -finstrument-functions '*) exit 1; esac\n"
               "exec gcc \"$@\"\n");
    write_file("a.c", WORK);
    Outcome refused = shell("chmod +x fussy-gcc && callsight cc --hooks source ./fussy-gcc -c a.c");
    cr_assert_eq(refused.status, 1);
    assert_contains(refused.err, "fussy-gcc compiles a.c, but not with source hooks");
    assert_contains(refused.err, "`exclude a.c`");
    must("echo 'exclude a.c' >trace.config && callsight cc --hooks source ./fussy-gcc -c a.c");

    write_file("wrong.c", "int main(void) { return missing; }\n");
    assert_lacks(shell("callsight cc gcc -c wrong.c").err, "hooks");
    write_file("unlinked.c", "int work(int);\n" MAIN);
    assert_lacks(shell("callsight cc gcc unlinked.c").err, "hooks");
}

Test(toolchains, cmake_finds_the_tools_beside_a_compiler_that_is_named_by_path)
{
    write_file("a.c", WORK MAIN);
    write_file("kit/my-gcc", "#!/bin/sh\nexec /usr/bin/gcc \"$@\"\n");
    write_file("kit/my-ar", "#!/bin/sh\necho 'the archiver of the kit'\nexec ar \"$@\"\n");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(app C)\n"
                                 "add_library(part STATIC a.c)\n");
    assert_contains(must("chmod +x kit/* && CC=$PWD/kit/my-gcc callsight build 2>&1"),
                    "the archiver of the kit");
}

Test(toolchains, a_checkout_is_prepared_by_its_own_script)
{
    write_file("a.c", WORK MAIN);
    write_file("Makefile.am", "bin_PROGRAMS = a\n");
    write_file("configure.ac", "m4_include([version.m4])\nAC_INIT([a], [V])\n"
                               "AM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n"
                               "AC_OUTPUT(Makefile)\n");
    write_file("bootstrap", "echo 'm4_define([V], [1])' >version.m4\nautoreconf -i\n"
                            "test -n \"$NOCONFIGURE\" || echo 'would configure'\n");
    assert_lacks(must("callsight build 2>&1"), "would configure");
    cr_assert_eq(row_number(trace(".callsight/build/a"), "work", "calls"), 7);
    cr_assert_not(path_exists("version.m4"));
}

Test(toolchains, autoreconf_steps_in_for_a_script_that_fails_in_the_copy)
{
    write_file("a.c", WORK MAIN);
    write_file("Makefile.in", "a:\n");
    write_file("configure.ac", "AC_INIT([a], [1])\nAC_OUTPUT(Makefile)\n");
    write_file("autogen.sh", "#!/bin/sh\ntest -d .git || exit 3\n");
    assert_contains(must("chmod +x autogen.sh && callsight build 2>&1"), "./autogen.sh");
    cr_assert_eq(row_number(trace(".callsight/build/a"), "work", "calls"), 7);
}

Test(toolchains, targets_are_kept_until_others_are_given)
{
    write_file("a.c", WORK MAIN);
    write_file("Makefile", "everything small other: a.c\n\t$(CC) a.c -o $@\n");
    must("callsight build --target small");
    assert_contains(must("CFLAGS=-O1 callsight build 2>&1"), "building small, as before");
    cr_assert(path_exists(".callsight/build/small") && !path_exists(".callsight/build/everything"));
    assert_contains(must("callsight build --target other && callsight build 2>&1"),
                    "building other, as before");
    must("callsight build --clean && test -e .callsight/build/everything");
}

Test(toolchains, imported_names_are_demangled)
{
    write_file("a.folded", "main;_ZN2ns1Q3popEv;_Z1fITk5SmalliET_S0_ 3\n"
                           "main;_ZN4core3fmt5write17h0123456789abcdefE;_RNvCs1234_3app4work 2\n"
                           "main;_ZN1AC1Ev 1\nmain;_ZN1AC2Ev 1\nmain;_Run.1 1\n"
                           "app`_Z1av+0x1c;_Z1bv_[i];__Z1cv;_[k] 4\n");
    const char *folded = must("callsight import a.folded && callsight analyze --format folded");
    assert_contains(folded, "main;ns::Q::pop();int f<int>(int) 3\n");
    assert_contains(folded, "main;core::fmt::write;app::work 2\n");
    assert_contains(folded, "main;A::A() 2\n");
    assert_contains(folded, "main;_Run.1 1\n");
    assert_contains(folded, "app`a()+0x1c;b()_[i];c();_[k] 4\n");
}
