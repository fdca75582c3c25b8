/* callsight build, on projects of each build system and with the real tools. */
#include "tests/support/support.h"

#include "engine/base/files.h"

SANDBOX_SUITE(build);

#define MAKEFILE                                                                                   \
    "CC = gcc\nCFLAGS = -O2\n"                                                                     \
    "app: $(patsubst %.c,%.o,$(shell find . -name '*.c'))\n\t$(CC) -o $@ $^\n"

static void write_sources(void)
{
    write_file("src/work.c", "int work(int x) { return x; }\n");
    write_file("main.c", "int work(int);\n"
                         "int main(void) { int s = 0; for (int i = 0; i < 7; i++) s += work(i); "
                         "return s != 21; }\n");
}

static const char *listing(void)
{
    return must("find . -name .callsight -prune -o -type f -printf '%%p %%T@ %%s\\n' | sort");
}

/* Builds, and runs the line that the build suggests. */
static const cJSON *build_and_trace(const char *build)
{
    const char *try = strstr(must("%s", build), "Try: callsight run -- ");
    cr_assert_not_null(try);
    must("rm -rf traces; TRACE_ENABLE=1 %s", try + strlen("Try: callsight run -- "));
    return analyze_json("traces");
}

static void check_project(void)
{
    const char *before = listing();
    const cJSON *report = build_and_trace("callsight build");
    cr_assert_eq(row_number(report, "work", "calls"), 7);
    const char *location = string_in(find_row(report, "work"), "location");
    assert_contains(location, "src/work.c:1");
    assert_lacks(location, ".callsight");
    must("rm -r traces");
    cr_assert_str_eq(listing(), before);
    assert_contains(must("callsight build 2>&1"), "up to date");

    write_file("trace.config", "exclude-symbol work\n");
    report = build_and_trace("callsight build");
    cr_assert(find_row(report, "main") && !find_row(report, "work"));
}

Test(build, make_beside_a_normal_build)
{
    write_sources();
    write_file("Makefile", MAKEFILE);
    must("make");
    check_project();
    assert_contains(must("make"), "up to date");
    assert_lacks(must("touch main.c && make && nm app"), "fentry");
}

Test(build, cmake_with_a_shared_library)
{
    write_sources();
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(app C)\n"
                                 "file(WRITE ${CMAKE_SOURCE_DIR}/generated.txt x)\n"
                                 "add_library(work SHARED src/work.c)\n"
                                 "add_executable(app main.c)\ntarget_link_libraries(app work)\n");
    check_project();
}

Test(build, meson)
{
    write_sources();
    write_file("meson.build",
               "project('app', 'c')\n"
               "executable('app', 'main.c', link_with: shared_library('work', 'src/work.c'))\n");
    check_project();
}

Test(build, autotools_with_libtool)
{
    write_sources();
    write_file("configure.ac", "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\n"
                               "AC_PROG_CC\nLT_INIT([disable-static])\nAC_OUTPUT(Makefile)\n");
    write_file("Makefile.am", "lib_LTLIBRARIES = libwork.la\nlibwork_la_SOURCES = src/work.c\n"
                              "bin_PROGRAMS = app\napp_SOURCES = main.c\napp_LDADD = libwork.la\n");
    check_project();

    must("rm trace.config && callsight build && callsight run --only work .callsight/build/app");
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(row_number(report, "work", "calls"), 7);
    cr_assert_null(find_row(report, "main"));
}

Test(build, a_unity_build_has_real_locations_and_selects_by_file)
{
    write_sources();
    write_file("meson.build", "project('app', 'c', default_options: ['unity=on'])\n"
                              "executable('app', 'main.c', 'src/work.c')\n");
    write_file("trace.config", "hooks source\ninclude src/work.c\n");
    for (int clang = 0; clang < 2; clang++) {
        const cJSON *report =
            build_and_trace(clang ? "CC=clang callsight build" : "callsight build");
        cr_assert_eq(row_number(report, "work", "calls"), 7);
        cr_assert_str_eq(string_in(find_row(report, "work"), "location"), "src/work.c:1");
        cr_assert_null(find_row(report, "main"));
    }
}

Test(build, cmake_globs_follow_added_and_removed_sources)
{
    write_sources();
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(app C)\n"
                                 "file(GLOB S src/*.c)\nadd_executable(app main.c ${S})\n");
    must("callsight build && mv src/work.c src/renamed.c");
    const cJSON *row = find_row(build_and_trace("callsight build"), "work");
    cr_assert_str_eq(string_in(row, "location"), "src/renamed.c:1");
    assert_lacks(must("callsight build 2>&1"), "Configuring");
}

Test(build, a_makefile_may_compose_its_compiler_or_set_path)
{
    static const char *const settings[] = {
        "CROSS = $(CURDIR)/kit/my-\nCC = $(CROSS)gcc -DX=1,2\nexport CC",
        "KIT := /usr\nCC := $(KIT)/bin/gcc",
        "export PATH := $(CURDIR)/kit:$(PATH)\nCC = my-gcc",
        "export PATH := /usr/bin:/bin\nCC = /usr/bin/env gcc",
    };
    write_sources();
    write_file("kit/my-gcc", "#!/bin/sh\nexec /usr/bin/gcc \"$@\"\n");
    must("chmod +x kit/my-gcc");
    write_file("src/Makefile", "KIT := /usr\nCC := $(KIT)/bin/gcc\nwork.o:\n");
    write_file("Makefile", "include settings.mk\nLD = $(CC)\n"
                           "app: main.o\n\t$(MAKE) -C src\n\t$(LD) -o $@ $^ src/work.o\n");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        write_file("settings.mk", formatted("%s\n", settings[i]));
        const cJSON *report = build_and_trace("callsight build --clean");
        cr_assert_eq(row_number(report, "main", "calls"), 1, "%s", settings[i]);
        cr_assert_eq(row_number(report, "work", "calls"), 7, "%s", settings[i]);
    }
}

Test(build, starts_over_after_a_build_that_missed_the_stand_ins)
{
    write_sources();
    write_file("compile", "exec /usr/bin/gcc \"$@\"\n");
    write_file("Makefile", "app:\n\tsh compile -o $@ main.c src/work.c\n");
    assert_contains(shell("callsight build").err, "nothing was compiled through callsight");
    write_file("compile", "exec gcc \"$@\"\n");
    cr_assert_eq(row_number(build_and_trace("callsight build"), "work", "calls"), 7);
}

Test(build, a_chosen_system_is_kept_until_clean)
{
    write_sources();
    write_file("Makefile", MAKEFILE);
    write_file("CMakeLists.txt", "only_for_another_kit()\n");
    must("callsight build --system make");
    assert_contains(must("callsight build 2>&1"), "up to date");
    assert_contains(shell("callsight build --clean").err, "cmake exited");
}

Test(build, names_the_next_step_for_a_subfolder_and_for_configure)
{
    write_file("my src/Makefile", "include config.mk\n");
    write_file("my src/configure", "touch config.mk\n");
    assert_contains(shell("callsight build").err, "callsight build 'my src'");
    assert_contains(shell("callsight build 'my src'").err, "--system autotools");
}

Test(build, rebuilds_only_what_it_must)
{
    write_sources();
    write_file("Makefile", MAKEFILE);
    must("callsight build");
    const char *log =
        must("echo >>src/work.c && touch -d 2001-01-01 src/work.c && callsight build 2>&1");
    assert_contains(log, "work.c");
    assert_lacks(log, "main.c");
    log = must("echo 'exclude-func work' >trace.config && callsight build 2>&1");
    assert_contains(log, "-o app");
    assert_lacks(log, " -c ");
    assert_contains(must("echo '# a comment' >>trace.config && callsight build 2>&1"),
                    "up to date");
    must("echo 'exclude src' >trace.config && callsight build && rm trace.config");
    cr_assert_eq(row_number(build_and_trace("callsight build"), "work", "calls"), 7);
    must("echo 'hooks source' >trace.config && callsight build");
    assert_contains(must("nm .callsight/build/main.o"), "cyg_profile");
    cr_assert_neq(shell("rm src/work.c && callsight build --clean").status, 0);
}

Test(build, new_flags_and_headers_that_make_does_not_track_take_effect)
{
    write_file("main.c", "#include \"n.h\"\nint main(void) { return N + M; }\n");
    write_file("n.h", "#define N 1\n");
    write_file("Makefile", MAKEFILE "CFLAGS += -DM=10\n");
    cr_assert_eq(shell("callsight build && .callsight/build/app").status, 11);
    write_file("n.h", "#define N 2\n");
    cr_assert_eq(shell("callsight build && .callsight/build/app").status, 12);
    write_file("Makefile", MAKEFILE "CFLAGS += -DM=20\n");
    cr_assert_eq(shell("callsight build && .callsight/build/app").status, 22);
    assert_contains(must("echo '# a comment' >>Makefile && callsight build 2>&1"), "up to date");
}

Test(build, a_new_selection_recompiles_under_clang)
{
    write_sources();
    write_file("Makefile", MAKEFILE);
    must("callsight build --arg CC=clang");
    write_file("trace.config", "exclude-symbol work\nexclude nothing.c\n");
    assert_contains(must("callsight build 2>&1"), "nothing.c");
    cr_assert_null(find_row(build_and_trace("callsight build"), "work"));
    assert_contains(must("strings .callsight/build/main.o"), "clang");
}

Test(build, hard_coded_paths_neighbours_and_shipped_binaries)
{
    write_sources();
    must("mkdir 'my app' && mv main.c 'my app' && echo 'int shipped;' >s.c && gcc -c s.c && "
         "ar rc 'my app/libshipped.a' s.o");
    write_file("my app/Makefile", "TOP = ..\napp: main.o $(TOP)/src/work.o\n"
                                  "\t/usr/bin/gcc -o $@ $^ -L. -lshipped\n"
                                  "%.o: %.c\n\tccache gcc -c -o $@ $<\n");
    const cJSON *report = build_and_trace("CCACHE_DIR=$PWD/cache callsight build 'my app'");
    cr_assert_eq(row_number(report, "work", "calls"), 7);
    cr_assert_not(path_exists("src/work.o"));
}

Test(build, generated_sources_have_a_location_and_nothing_is_stripped)
{
    write_sources();
    must("mv src/work.c work.template");
    write_file("Makefile", "app: main.o work.o\n\t$(CC) -o $@ $^\n\tstrip $@\n"
                           "work.c: work.template\n\tcp $< $@\n");
    const cJSON *row = find_row(build_and_trace("callsight build"), "work");
    cr_assert_not_null(row);
    assert_contains(string_in(row, "location"), ".callsight/build/work.c:1");
}

Test(build, any_command_in_place)
{
    write_sources();
    write_file("Makefile", MAKEFILE);
    must("make");
    Outcome idle = shell("callsight build -- make");
    cr_assert_neq(idle.status, 0);
    assert_contains(idle.err, "nothing was compiled");
    cr_assert_eq(row_number(build_and_trace("callsight build -- make -B"), "work", "calls"), 7);
    write_file("trace.config", "exclude src/\n");
    cr_assert_null(find_row(build_and_trace("callsight build -- make"), "work"));
    cr_assert_eq(shell("callsight build -- sh -c 'exit 9'").status, 9);
}

Test(build, names_the_first_error_in_the_real_file)
{
    write_sources();
    write_file("src/work.c", "\n\nint work(int x) { return y; }\n");
    write_file("Makefile", "all:\n\t$(MAKE) -C src work.o\n");
    Outcome failed = shell("callsight build");
    cr_assert_neq(failed.status, 0);
    assert_contains(failed.err, "the first error is at src/work.c:3");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nnonsense()\n");
    assert_contains(shell("callsight build --arg -GNinja").err,
                    "the first error is at CMakeLists.txt:2: Unknown CMake command");
}

Test(build, refuses_what_it_cannot_build)
{
    assert_contains(shell("callsight build").err, "has no Makefile");
    assert_contains(shell("callsight build nowhere").err, "no folder 'nowhere'");
    cr_assert_not(path_exists(".callsight"));
}

Test(build, one_at_a_time_and_a_signal_stops_all_of_it)
{
    write_file("Makefile", "all:\n\techo $$$$ >../sleeper; exec sleep 200\n");
    must("callsight build >log 2>&1 & echo $! >builder");
    wait_until("test -s .callsight/sleeper");
    assert_contains(shell("callsight build").err, "another callsight is building");
    must("kill $(cat builder)");
    wait_until("grep -q cancelled log");
    cr_assert_neq(shell("kill -0 $(cat .callsight/sleeper)").status, 0);
}
