/* init, flags and the two build fragments, with the real build tools and compilers. */
#include "tests/cli/project_support.h"

SANDBOX_SUITE(fragments);

static void write_plain_makefile(const char *flags)
{
    write_sample_project();
    write_file("Makefile", formatted("SRCS = " SAMPLE_SOURCES "\nTARGET = app\nCFLAGS = %s\n"
                                     "app: $(SRCS:.c=.o)\n\t$(CC) -o $@ $^\n",
                                     flags));
}

Test(fragments, printed_make_lines_build_beside_the_plain_program)
{
    write_plain_makefile("-std=c89 -pedantic -Wall -Wextra -Werror");
    must("callsight init . >lines && cat lines >>Makefile && make instrument");
    ASSERT_CALLS("bin/app.instr", ALL_SAMPLE_CALLS);
    assert_lacks(must("make CALLSIGHT=/absent && nm app"), "cyg_profile");
    assert_lacks(must("make instrument"), " -c ");

    must("callsight run --format json --out base.json bin/app.instr");
    write_file("trace.config", "exclude-func prng\n");
    must("make instrument && callsight run --format json --out new.json bin/app.instr");
    assert_contains(shell("callsight diff base.json new.json").err,
                    "only the new run has 'exclude-func prng'");

    write_file("trace.config", "exclude rng.c\nexclude inc/\nexclude-symbol step_done\n");
    must("make instrument");
    ASSERT_CALLS("bin/app.instr", "callback=3 main=1 prng=3 step=3 ");
    write_file("trace.config", "include-func prng\n");
    must("make instrument");
    ASSERT_CALLS("bin/app.instr", "clamp=3 prng=3 ");

    assert_contains(must("callsight init ."), "kept the existing");
    cr_assert_str_eq(read_file("trace.config"), "include-func prng\n");
    assert_contains(must("callsight doctor"), "bin/app.instr has hooks and the runtime");
}

static void assert_selects_everything(const char *program)
{
    must("callsight run %s", program);
    const cJSON *config =
        cJSON_GetObjectItem(cJSON_GetObjectItem(analyze_json(""), "selection"), "config");
    cr_assert(cJSON_IsArray(config) && cJSON_GetArraySize(config) == 0);
}

Test(fragments, an_older_makefile_keeps_working_under_clang)
{
    write_sample_project();
    write_file("Makefile", "SRCS = " SAMPLE_SOURCES "\nBUILDDIR = obj\nBINDIR = .\nTARGET = app\n"
                           "CFLAGS_SYMBOLS = -g\nOBJS = $(SRCS:.c=.o)\nCALLSIGHT_DIR ?= callsight\n"
                           "include $(CALLSIGHT_DIR)/Makefile.callsight\n"
                           "all:\n\t@echo plain\n"
                           "instrument: CFLAGS = $(CFLAGS_INSTRUMENT)\n"
                           "instrument: $(BINDIR)/$(TARGET).instr\n"
                           "$(BINDIR)/$(TARGET).instr: $(OBJS) $(TRACE_OBJ)\n"
                           "\t$(CC) -o $@ $^ $(CALLSIGHT_LDLIBS)\n");
    must("callsight init . && make instrument CC=clang");
    ASSERT_CALLS("./app.instr", ALL_SAMPLE_CALLS);
    assert_selects_everything("./app.instr");
    cr_assert_str_eq(must("make CALLSIGHT=/absent 2>&1"), "plain\n");

    Outcome absent = shell("make instrument CALLSIGHT=/absent");
    cr_assert_neq(absent.status, 0);
    assert_contains(absent.err, "no instrumentation flags came");
    write_file("trace.config", "exclude rng.c\n");
    Outcome selective = shell("make instrument CC=clang");
    cr_assert_neq(selective.status, 0);
    assert_contains(selective.err, "Clang has no exclude lists");
}

Test(fragments, cmake_works_in_a_project_without_c)
{
    write_file("main.cpp",
               "#include <cstdio>\nint twice(int);\n"
               "template <class T> struct Box { T get() { return 1; } T put() { return 2; } };\n"
               "int main() { Box<int> b; twice(b.get() + b.put()); std::puts(\"done\"); }\n");
    write_file("lib.cpp", "int odd(int);\nint twice(int x) { return odd(2 * x); }\n");
    write_file("odd, $(one).cpp", "int odd(int x) { return x; }\n");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(p CXX)\n"
                                 "set(CMAKE_CXX_STANDARD 17)\nadd_compile_options(-Wall -Werror)\n"
                                 "add_library(lib STATIC lib.cpp odd.cpp)\n"
                                 "add_executable(app main.cpp)\ntarget_link_libraries(app lib)\n");
    write_file("odd.cpp", "#include \"odd, $(one).cpp\"\n");
    write_file("trace.config", "exclude odd, $(one).cpp\nexclude-func /::put$/\n");
    must("callsight init . >lines && cat lines >>CMakeLists.txt && "
         "echo 'callsight_instrument(lib)' >>CMakeLists.txt");
    must("cmake -B on -DCALLSIGHT_INSTRUMENT=ON '-DCALLSIGHT_COMMAND=env;callsight' && cmake "
         "--build on");
    ASSERT_CALLS("on/app", "Box<int>::get()=1 main=1 twice(int)=1 ");
    write_file("trace.config", "include lib.cpp\nexclude-func odd\n");
    must("cmake --build on");
    ASSERT_CALLS("on/app", "twice(int)=1 ");
    must("cmake -B on -DCALLSIGHT_INSTRUMENT=OFF -DCALLSIGHT_COMMAND=/absent && cmake --build on");
    assert_lacks(must("nm on/app"), "cyg_profile");
}

Test(fragments, an_installed_cmake_module_brings_its_own_runtime)
{
    write_sample_project();
    write_file("trace.config", "");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(p C)\n"
                                 "add_executable(app " SAMPLE_SOURCES ")\n"
                                 "include(CallSight)\ncallsight_instrument(app)\n");
    must("CC=clang cmake -G Ninja -B on -DCMAKE_MODULE_PATH='%s' -DCALLSIGHT_INSTRUMENT=ON "
         "-DCALLSIGHT_NO_PIE=ON && cmake --build on",
         repository_path("cmake"));
    ASSERT_CALLS("on/app", ALL_SAMPLE_CALLS);
    assert_selects_everything("on/app");
    assert_contains(must("readelf -h on/app"), "EXEC");
}

Test(fragments, flags_have_the_documented_shape)
{
    write_sample_project();
    write_file("c", "");
    cr_assert_str_eq(must("callsight flags --config c --compiler clang -- src/*.c"),
                     "CFLAGS_INSTRUMENT = $(CFLAGS_SYMBOLS) -finstrument-functions\n");
    write_file("c", "exclude src/rng.c\nexclude-func _done\n");
    Outcome raw =
        shell("callsight flags --config c --format raw --compiler-cmd /absent --print -- src/*.c");
    cr_assert_str_eq(raw.out,
                     "-finstrument-functions -finstrument-functions-exclude-file-list=src/rng.c "
                     "-finstrument-functions-exclude-function-list=_done\n");
    assert_contains(raw.err, "3 sources: 2 instrumented, 1 excluded");
    cr_assert_eq(shell("CC='env clang' callsight flags --config c --scan .").status, 1);
}

/* The functions of `source` that call a hook when compiled with the flags for `config`. */
static const char *hooked(const char *config, const char *source)
{
    write_file("c", config);
    return must("eval \"gcc $(callsight flags --config c --format raw -- *.c) -S -o - %s\" | "
                "awk '/^[a-z_]*:/ { name = $1 } /call.*func_enter/ { printf \"%%s\", name }'",
                source);
}

Test(fragments, lists_never_silence_a_selected_function)
{
    write_file("rng.c", "void seed(void) {}\nvoid next(void) {}\n");
    write_file("prng.c", "void next_fast(void) {}\nvoid other(void) {}\n");
    cr_assert_str_eq(hooked("exclude rng.c", "prng.c"), "next_fast:other:");
    cr_assert_str_eq(hooked("exclude rng.c", "rng.c"), "next:");
    assert_contains(shell("callsight flags --config c -- *.c").err, "collides with 'next_fast'");
    cr_assert_str_eq(hooked("include-func next_fast\nexclude-symbol next", "prng.c"), "next_fast:");
}

Test(fragments, no_name_runs_as_shell_or_make_text)
{
    const char *name = "a b,$(shell touch ran)`touch ran`;'#\\#\".c";
    write_file(name, "void odd(void) {}\n");
    write_file("main.c", "int main(void) { return 0; }\n");
    write_file("trace.config", "include main.c\nexclude-func $(shell touch ran);touch ran\n");
    write_file("Makefile", "include flags.mk\nall:\n\t@gcc $(CFLAGS_INSTRUMENT) -S -o - a*.c\n");
    const char *assembly = must("callsight flags --scan . >flags.mk && make");
    assert_contains(assembly, "odd:");
    assert_lacks(assembly, "cyg_profile");
    must("callsight init . && echo 'include callsight/Makefile.callsight' >flags.mk");
    assert_lacks(must("make"), "cyg_profile");
    must("test ! -e ran");
}
