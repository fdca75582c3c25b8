/* More programs of the probes' kinds, and other ways to link them. */
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(programs);

static const Profile *check_program(const Toolchain *toolchain, const char *file, const char *flags,
                                    const char *mode)
{
    const char *source = program_path(file);
    if (flags)
        build_traced(toolchain, formatted("%s %s -o program", flags, source));
    const Profile *profile = trace_ok(formatted("TRACE_MODE=%s", mode), "./program");
    assert_paths(profile, read_file(source));
    return profile;
}

static void test_program(const Toolchain *toolchain, const char *file)
{
    check_program(toolchain, file, "", "events");
    check_program(toolchain, file, NULL, "tree");
}

TEST_EACH_TOOLCHAIN(programs, jumps, test_program, "jumps.c")
TEST_EACH_TOOLCHAIN(programs, exceptions, test_program, "exceptions.cpp")
TEST_EACH_TOOLCHAIN(programs, signal_stacks, test_program, "signal_stacks.c")
TEST_EACH_TOOLCHAIN(programs, jump_in_handler, test_program, "jump_in_handler.c")
TEST_EACH_TOOLCHAIN(programs, local_coroutines, test_program, "local_coroutines.c")
TEST_EACH_TOOLCHAIN(programs, many_coroutines, test_program, "many_coroutines.c")
TEST_EACH_TOOLCHAIN(programs, forks, test_program, "forks.c")
TEST_EACH_TOOLCHAIN(programs, small_stack, test_program, "small_stack.c")
#if defined(__x86_64__)
TEST_EACH_TOOLCHAIN(programs, own_switches, test_program, "own_switches.c")
#endif

Test(programs, a_wrapped_jump_says_where_it_lands)
{
    test_program(&gcc_binary, "deep_after_jump.c");
    test_program(&clang_binary, "deep_after_jump.c");
}

static void test_handler_counts(const Toolchain *toolchain, const char *file, const char *function,
                                uint64_t calls)
{
    cr_assert_eq(calls_of(check_program(toolchain, file, "", "events"), function), calls);
    cr_assert_eq(calls_of(check_program(toolchain, file, NULL, "tree"), function), calls);
}

TEST_EACH_TOOLCHAIN(programs, timer_jumps, test_handler_counts, "timer_jumps.c", "on_alarm", 500)
TEST_EACH_TOOLCHAIN(programs, dies_in_handler, test_handler_counts, "dies_in_handler.c", "save",
                    2000)

Test(programs, death_during_a_write_is_no_damage)
{
    const int file_header = 64, chunk_header = 48;
    const int cuts[] = {0, 10, file_header, file_header + 20, file_header + chunk_header + 100};
    const int fills_no_buffer = 100, fills_a_buffer = 100000;
    build_traced(&gcc_source, formatted("%s -o program", program_path("dies_in_write.c")));
    for (size_t i = 0; i < 2 * COUNT_OF(cuts); i++) {
        const Profile *profile = trace_ok("", formatted("./program %d %d", cuts[i / 2],
                                                        i % 2 ? fills_a_buffer : fills_no_buffer));
        cr_assert_eq(calls_of(profile, "step"), strtoull(read_file("steps"), NULL, 10));
        cr_assert_not(profile->info.is_cut);
    }
}

Test(programs, jumps_leave_inlined_frames)
{
    test_program(&gcc_source, "inlined_jumps.c");
    test_program(&clang_source, "inlined_jumps.c");
}

Test(programs, exceptions_leave_inlined_frames)
{
    const char *compilers[] = {"clang++ -O0", "clang++ -O2", "g++ -O2"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        must("callsight cc --hooks source %s %s -o program", compilers[i],
             program_path("inlined_exceptions.cpp"));
        check_program(NULL, "inlined_exceptions.cpp", NULL, "events");
        check_program(NULL, "inlined_exceptions.cpp", NULL, "tree");
    }
}

Test(programs, time_around_a_jump_goes_to_both_sides)
{
    const Profile *profile = check_program(&gcc_binary, "slow_jump.c", "", "events");
    cr_assert_geq(stats_of(profile, "give_up")->self_ns, 30000000);
    cr_assert_geq(stats_of(profile, "driver")->self_ns, 30000000);
}

Test(programs, binary_hooks_keep_every_register)
{
    test_program(&gcc_binary, "registers.c");
    cr_assert_eq(calls_of(trace_ok("TRACE_CLOCK=mono", "./program"), "vectors"), 5000);
}

static void test_ifunc(const Toolchain *toolchain, const char *file)
{
    check_program(toolchain, file, "", "events");
    check_program(toolchain, file, "-static", "events");
    check_program(toolchain, file, "-static-pie", "tree");
}

TEST_EACH_TOOLCHAIN(programs, ifunc, test_ifunc, "ifunc.c")

Test(programs, other_ways_to_compile_and_link)
{
    const char *flags[] = {"-O0",
                           "-flto",
                           "-no-pie",
                           "-static",
                           "-fuse-ld=lld",
                           "-fuse-ld=mold",
                           "-fuse-ld=gold -Wl,--gc-sections"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        check_program(&gcc_source, "jumps.c", flags[i], "events");
        check_program(&gcc_binary, "jumps.c", flags[i], "events");
    }
}

static void build_plugins(const char *command)
{
    const char *folder = probe_path("dlopen_plugins");
    must("for name in alpha beta; do %s -O2 -g -fPIC -shared -finstrument-functions %s/lib$name.c "
         "-o lib$name.so; done",
         command, folder);
}

static const char plugin_counts[] = "alpha_run 2\nalpha_step 110\nbeta_run 1\nbeta_step 250\n";

Test(programs, plugins_of_a_program_that_was_not_rebuilt_make_one_trace)
{
    build_plugins(formatted("gcc %s", build_path("tests/runtime-objects/gcc.o")));
    must("gcc %s -o host", probe_path("dlopen_plugins/main.c"));
    const Profile *profile = trace_ok("", "./host");
    assert_counts(profile, plugin_counts, "");
    cr_assert_eq(profile->info.processes.count, 1);
    cr_assert_eq(profile->threads.count, 1);
}

Test(programs, plugins_without_the_runtime_use_that_of_the_program)
{
    build_plugins("gcc");
    build_traced(&gcc_source, formatted("%s -o host", probe_path("dlopen_plugins/main.c")));
    assert_counts(trace_ok("", "./host"), plugin_counts, "main run_plugin");
}

Test(programs, the_runtime_builds_under_any_flags_of_a_project)
{
    must("gcc -std=c89 -pedantic -Wall -Wextra -Wconversion -Wdeclaration-after-statement -Werror "
         "-finstrument-functions -c %s",
         repository_path("runtime/trace.c"));
    must("clang -std=c89 -pedantic -Wall -Wextra -Werror -fsyntax-only %s",
         repository_path("runtime/trace.c"));
    must("gcc -finstrument-functions %s trace.o -o probe", probe_path("basic.c"));
    assert_counts(trace_ok("", "./probe"), read_file(probe_path("basic.expect")), "");
}

/* The host has no runtime. Each plugin has more thread-local data than the loader keeps room for.
 */
Test(programs, any_number_of_plugins_load_with_their_thread_local_data)
{
    write_file("plugin.c", "static __thread char buffer[8192];\n"
                           "int plug(int i) { return ++buffer[i]; }\n");
    must("callsight cc gcc -O2 -shared -fPIC plugin.c -o plugin.so && gcc -pthread %s -o host",
         program_path("many_plugins.c"));
    must("mkdir many && tee $(seq -f many/%%g.so 150) <plugin.so >/dev/null");
    cr_assert_str_eq(must("./host many/*.so"), "ok\n");
    cr_assert_eq(calls_of(trace_ok("", "./host many/*.so"), "plug"), 150 * 4);
}

Test(programs, thread_sanitizer_finds_the_programs_races_and_none_of_ours)
{
    must("callsight cc gcc -O2 -fsanitize=thread %s -o program", program_path("races.c"));
    assert_paths(trace_ok("", "setarch -R ./program"), read_file(program_path("races.c")));
    trace_ok("TRACE_MODE=tree", "setarch -R ./program");
    assert_contains(run_traced("", "setarch -R ./program race").err, "global 'unguarded'");
}
