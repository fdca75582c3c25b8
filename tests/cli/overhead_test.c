/* --overhead and --time, under run and attach, and counted calls under a report's filters. */
#include "tests/support/support.h"

SANDBOX_SUITE(overhead);

static void build(void)
{
    must("callsight cc gcc -O2 -pthread -rdynamic %s -o program",
         repository_path("tests/runtime/programs/governed.c"));
}

static const cJSON *run_json(const char *arguments)
{
    must("callsight run %s", arguments);
    return analyze_json("traces");
}

static const char *timing_of(const cJSON *report, const char *function)
{
    cr_assert_not_null(find_row(report, function), "%s", function);
    return string_in(find_row(report, function), "timing");
}

static void assert_tiny(const cJSON *report, const char *timing)
{
    cr_assert_str_eq(timing_of(report, "tiny"), timing);
    cr_assert_eq(row_number(report, "tiny", "calls"), 3000000);
}

Test(overhead, run_counts_unless_told_otherwise)
{
    build();
    assert_tiny(run_json("-- ./program code"), "counted");
    assert_tiny(run_json("--mode ring --ring 16 -- ./program hot"), "counted");
    assert_tiny(run_json("--mode summary --overhead 2.5% -- ./program hot"), "counted");
    assert_tiny(run_json("--mode summary --overhead off -- ./program hot"), "exact");
    assert_tiny(run_json("--mode summary --time tiny -- ./program hot"), "exact");
    write_file("trace.config", "time elsewhere\ntime /^tin/\n");
    assert_tiny(run_json("--mode summary -- ./program hot"), "exact");
    assert_contains(shell("callsight run --time tinny -- ./program hot").err, "did you mean tiny");
    assert_contains(shell("callsight run --overhead 101 -- ./program hot").err,
                    "up to 100, or off");
}

#if defined(__x86_64__)
Test(overhead, a_waiting_thread_does_not_keep_exit_hooks_in_place)
{
    build();
    assert_tiny(run_json("-- ./program joined"), "counted");
}
#endif

Test(overhead, filters_take_only_the_counts_that_they_cover)
{
    build();
    must("callsight run --no-samples -- ./program threads");
    const cJSON *thread;
    cJSON_ArrayForEach(thread, json_member(analyze_json("traces"), "per_thread"))
    {
        const cJSON *one =
            analyze_json(formatted("traces --thread %.0f", number_in(thread, "tid")));
        uint64_t calls = find_row(one, "tiny") ? (uint64_t)row_number(one, "tiny", "calls") : 0;
        cr_assert(calls <= 1 || (calls % 3000000 == 0 && calls <= 12000000));
    }
    must("callsight run --no-samples -- ./program hot");
    assert_tiny(analyze_json("traces --from 1us --to 1000s"), "counted");
    const cJSON *calls = parse_json(must("callsight calls -f repeat --format json"));
    const cJSON *repeat = json_member(calls, "calls")->child;
    const cJSON *early =
        analyze_json(formatted("traces --to %.0fns", number_in(repeat, "start_ns") +
                                                         number_in(repeat, "duration_ns") / 2));
    cr_assert(!find_row(early, "tiny") || row_number(early, "tiny", "calls") < 3000000);
}

/* The program makes no timed call once `tiny` has changed over. */
Test(overhead, each_viewer_starts_afresh)
{
    build();
    must("TRACE_ENABLE=demand TRACE_MODE=summary timeout 120 ./program endless >pid 2>&1 &");
    wait_until("test -s pid");
    int pid = atoi(read_file("pid"));
    wait_until("callsight attach %d --timeout 0.2 --format json | grep -q '\"counted\"'", pid);
    const char *first = must("callsight analyze --format json");
    must("callsight attach %d --dir second --timeout 0.3 --overhead off", pid);
    must("callsight attach %d --dir third --timeout 0.3 --time tiny", pid);
    must("kill %d", pid);
    cr_assert_str_eq(timing_of(analyze_json("second"), "tiny"), "exact");
    cr_assert_str_eq(timing_of(analyze_json("third"), "tiny"), "exact");
    cr_assert_eq(row_number(parse_json(first), "tiny", "calls"),
                 row_number(analyze_json("traces"), "tiny", "calls"));
}
