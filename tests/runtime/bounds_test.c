/* The variables of the traced program: every bound, filter and bad value. */
#include "tests/runtime/tracing_support.h"

#include <inttypes.h>
#include <time.h>

SANDBOX_SUITE(bounds);

enum {
    MEGABYTE = 1 << 20
};

static void build_long_run(void)
{
    build_traced(&gcc_source, formatted("%s -o long_run", program_path("long_run.c")));
}

static long folder_bytes(void)
{
    return atol(must("cat traces/* | wc -c"));
}

/* The program must run on, and be told in one line. */
static void assert_one_line(Outcome outcome, const char *part)
{
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, part);
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n");
}

Test(bounds, nothing_happens_unless_enabled)
{
    build_long_run();
    cr_assert_str_eq(must("./long_run 10; TRACE_ENABLE=0 ./long_run 10; ls"), "ok\nok\nlong_run\n");
    assert_one_line(shell("TRACE_ENABLE=yes ./long_run"), "TRACE_ENABLE");
}

Test(bounds, files_are_private_and_follow_no_link)
{
    build_long_run();
    must("mkdir -p a/b && echo mine >victim && TRACE_ENABLE=1 TRACE_DIR=a/b sh -c "
         "'ln -s ../../victim a/b/trace.$$.0.0.bin; ln -s ../../victim a/b/trace.$$.$$.0.bin; "
         "exec ./long_run 5000'");
    cr_assert_str_eq(read_file("victim"), "mine\n");
    cr_assert_str_eq(must("find a/b -type f -printf '%%m\\n'"), "600\n600\n");
}

Test(bounds, the_folder_is_made)
{
    build_long_run();
    must("TRACE_ENABLE=1 TRACE_DIR='x y/z' ./long_run 7");
    cr_assert_eq(row_number(analyze_json("'x y/z'"), "step", "calls"), 7);
}

Test(bounds, the_budget_keeps_the_oldest_events)
{
    build_long_run();
    const Profile *profile = trace_ok("TRACE_MAX_MB=1 TRACE_FULL=stop", "./long_run 1000000");
    cr_assert_leq(folder_bytes(), MEGABYTE);
    cr_assert_geq(calls_of(profile, "step"), 100000);
    cr_assert_eq(calls_of(profile, "last"), 0);
    cr_assert(profile_has_notice(profile, "TRACE_MAX_MB"));
}

Test(bounds, a_wrap_keeps_the_newest_events_under_their_callers)
{
    build_long_run();
    const Profile *profile = trace_ok("TRACE_MAX_MB=1 TRACE_FULL=wrap", "./long_run 1000000");
    cr_assert_leq(folder_bytes(), MEGABYTE);
    cr_assert_geq(calls_of(profile, "step"), 80000);
    assert_paths(profile, " > main;outer;inner;step *\n > main;outer;inner;last 1\n");
    cr_assert(profile_has_notice(profile, "wrap"));
}

Test(bounds, a_wrap_restates_a_deep_stack)
{
    write_file("deep.c", "#include <stdio.h>\n"
                         "__attribute__((noinline)) void step(void) {}\n"
                         "__attribute__((noinline)) void dive(int depth) {\n"
                         "    if (depth) dive(depth - 1);\n"
                         "    else for (int i = 0; i < 2000000; i++) step(); }\n"
                         "int main(void) { dive(20000); puts(\"ok\"); }\n");
    build_traced(&gcc_source, "deep.c -o deep");
    const Profile *profile = trace_ok("TRACE_MAX_MB=2 TRACE_FULL=wrap", "./deep");
    cr_assert_eq(stats_of(profile, "dive")->child_calls, calls_of(profile, "step"));
    cr_assert_geq(stats_of(profile, "main")->incl_ns, stats_of(profile, "step")->incl_ns);
    cr_assert_gt(calls_of(profile, "step"), 100000);
    cr_assert_eq(calls_of(profile, "dive"), 0);
    cr_assert_eq(stats_of(profile, "main")->child_calls, 0);
}

Test(bounds, segments_have_a_largest_size)
{
    build_long_run();
    const Profile *profile = trace_ok("TRACE_SEG_MB=1 TRACE_MAX_MB=0", "./long_run 600000");
    cr_assert_eq(calls_of(profile, "step"), 600000);
    cr_assert_str_empty(must("find traces -size +1024k"));
    cr_assert_leq(folder_bytes(), 8 * (long)profile->events);
}

/* The cap strikes while threads begin, fill their first buffers, and take larger ones. */
Test(bounds, the_event_cap_is_exact_over_all_threads)
{
    static const char *const modes[] = {"events", "ring", "summary", "tree"};
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("named_threads.c")));
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
        for (uint64_t cap = 3; cap < 60000; cap += cap / 2 + 1) {
            const char *settings = formatted("TRACE_MODE=%s TRACE_MAX=%" PRIu64, modes[mode], cap);
            const Profile *profile = trace_ok(settings, "./probe");
            cr_assert_eq(profile->events, cap, "%s: %" PRIu64, settings, profile->events);
            cr_assert(profile_has_notice(profile, "TRACE_MAX"));
        }
}

Test(bounds, low_space_stops_the_capture)
{
    build_long_run();
    assert_one_line(run_traced("TRACE_MIN_FREE_MB=999999999", "./long_run 5"), "TRACE_MIN_FREE_MB");
}

Test(bounds, a_file_size_limit_stops_the_capture)
{
    build_long_run();
    assert_one_line(
        run_traced("", "{ (ulimit -f 0; ./long_run 5) 2>&1 >&3 | cat >&2; } 3>&1 | cat"),
        "file size limit");
    assert_one_line(run_traced("", "ulimit -f 1024; ./long_run 1000000"), "file size limit");
    const Profile *profile = load_profile();
    cr_assert_geq(calls_of(profile, "step"), 30000);
    cr_assert(profile->info.is_cut);
}

Test(bounds, a_bad_folder_stops_the_capture)
{
    build_long_run();
    assert_one_line(run_traced("TRACE_DIR=long_run/traces", "./long_run 5"), "long_run/traces");
}

Test(bounds, bad_values_are_named_and_defaults_used)
{
    const char *settings[] = {"TRACE_MODE=fast",
                              "TRACE_MAX_MB=-1",
                              "TRACE_MAX_MB=12MB",
                              "TRACE_FULL=loop",
                              "TRACE_SEG_MB=0",
                              "TRACE_CLOCK=sundial",
                              "TRACE_MAX=1e3",
                              "TRACE_ONLY=main",
                              "TRACE_SKIP=:12,",
                              "TRACE_MAX_PATHS=0",
                              "TRACE_MIN_FREE_MB=99999999999999999999"};
    build_long_run();
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        assert_one_line(run_traced(settings[i], "./long_run 5000"), settings[i]);
        const Profile *profile = load_profile();
        cr_assert_eq(calls_on_path(profile, "main;outer;inner;step"), 5000);
        cr_assert(profile_has_notice(profile, settings[i]));
    }
    cr_assert_str_empty(run_traced("TRACE_MODE=' Tree ' TRACE_MAX_MB=", "./long_run").err);
}

Test(bounds, every_clock_times_a_sleep)
{
    const char *clocks[] = {"auto", "tsc", "mono", "raw"};
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("longjmp.c")));
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        const Profile *profile = trace_ok(formatted("TRACE_CLOCK=%s", clocks[i]), "./probe");
        clock_gettime(CLOCK_MONOTONIC, &end);
        cr_assert_geq(stats_of(profile, "after")->self_ns, 49900000);
        cr_assert_leq(profile->traced_ns, (uint64_t)((end.tv_sec - start.tv_sec) * 1000000000 +
                                                     end.tv_nsec - start.tv_nsec));
    }
}

Test(bounds, threads_are_chosen_by_the_names_that_they_take)
{
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("named_threads.c")));
    const Profile *profile = trace_ok("TRACE_THREADS='worker-[13], *-7'", "./probe");
    cr_assert(profile_has_notice(profile, "TRACE_THREADS=worker-[13], *-7"));
    assert_paths(profile, " > worker 3\n > worker;work 14000\n");
    cr_assert_eq(profile->threads.count, 3);
    assert_counts(trace_ok("TRACE_THREADS=w?rker-0 TRACE_MODE=summary", "./probe"),
                  "worker 1\nwork 1000\n", "");
}

static const char *address_of(const char *binary, const char *function)
{
    return must("nm %s | awk '$3 == \"%s\" { printf \"%%s\", $1 }'", binary, function);
}

static void test_narrowing(const Toolchain *toolchain, const char *mode)
{
    build_traced(toolchain, formatted("%s -o probe", probe_path("basic.c")));
    const char *middle = address_of("probe", "middle"), *leaf = address_of("probe", "leaf");
    const char *build_id = must("readelf -n probe | awk '/Build ID/ { printf \"%%s\", $3 }'");
    assert_paths(trace_ok(formatted("%s TRACE_ONLY=%s:%s", mode, build_id, middle), "./probe"),
                 " > middle 100\n > middle;leaf 1000\n");
    assert_paths(trace_ok(formatted("%s TRACE_SKIP='x.so:1;:1,%s'", mode, middle), "./probe"),
                 " > main 1\n > main;outer 10\n");
    assert_paths(
        trace_ok(formatted("%s TRACE_ONLY=:%s TRACE_SKIP=probe:%s", mode, middle, leaf), "./probe"),
        " > middle 100\n");
}

TEST_EACH_TOOLCHAIN(bounds, only_and_skip, test_narrowing, "TRACE_MODE=events")

Test(bounds, only_and_skip_in_a_tree)
{
    test_narrowing(&gcc_source, "TRACE_MODE=tree");
}

Test(bounds, totals_take_constant_space)
{
    build_long_run();
    trace_ok("TRACE_MODE=summary", "./long_run 1");
    long bytes = folder_bytes();
    cr_assert_eq(calls_of(trace_ok("TRACE_MODE=summary", "./long_run 2000000"), "step"), 2000000);
    cr_assert_eq(folder_bytes(), bytes);
}

Test(bounds, totals_do_not_grow_with_the_number_of_threads)
{
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("many_threads.c")));
    assert_counts(trace_ok("TRACE_MODE=summary TRACE_MAX_MB=1", "./probe"),
                  read_file(probe_path("many_threads.expect")), "");
}

Test(bounds, a_full_tree_keeps_exact_totals)
{
    build_traced(&gcc_source, formatted("%s -o probe", probe_path("recursion.c")));
    const Profile *profile = trace_ok("TRACE_MODE=tree TRACE_MAX_PATHS=5", "./probe");
    assert_counts(profile, read_file(probe_path("recursion.expect")), "");
    assert_paths(profile, " > main 1\n > main;fib 1\n > main;fib;fib 2\n > main;fib;fib;fib 4\n"
                          " > main;fib;fib;fib;fib 8\n");
    cr_assert(profile_has_notice(profile, "path"));
}
