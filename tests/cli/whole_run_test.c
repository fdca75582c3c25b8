/* At the disk budget only the timeline ends. */
#include "tests/support/support.h"

#include <stdlib.h>

SANDBOX_SUITE(whole_run);

enum {
    REQUESTS = 60000,
    SESSIONS = 17
};

static void build(const char *compiler)
{
    must("callsight cc %s -O2 -g -pthread %s -o app", compiler,
         repository_path("tests/cli/run_programs/busy.c"));
}

static const cJSON *record(const char *settings, const char *how)
{
    shell("callsight run --overhead off --max-mb 2 %s -- ./app %s", settings, how);
    return analyze_json("");
}

static void assert_whole(const cJSON *report, int other_workers)
{
    cr_assert(has_notice(report, "the timeline and its single calls end at"));
    cr_assert_not(has_notice(report, "missing"));
    cr_assert_eq(row_number(report, "session", "calls"), SESSIONS);
    cr_assert_eq(row_number(report, "session", "timed_calls"), SESSIONS);
    cr_assert_geq(row_number(report, "session", "min_ns"), 40e6);
    cr_assert_geq(row_number(report, "session", "incl_ms"), SESSIONS * 40);
    cr_assert_eq(row_number(report, "request", "calls"), (SESSIONS + other_workers) * REQUESTS);
    cr_assert_eq(row_number(report, "leaf", "calls"), (SESSIONS + other_workers) * REQUESTS * 2);
    cr_assert_eq(row_number(report, "main", "calls"), 1);
    cr_assert_eq(row_number(report, "last", "calls"), 1);
    must("callsight analyze --format folded | grep -q '^main;last '");
}

static void check_threads_and_child(const char *compiler)
{
    build(compiler);
    const cJSON *report = record("", "");
    assert_whole(report, 0);
    cr_assert_eq(row_number(report, "main", "timed_calls"), 1);
    /* One call has one length, whether it is added up in two parts or taken whole. */
    cr_assert_float_eq(row_number(report, "run_threads", "incl_ms") * 1e6,
                       row_number(report, "run_threads", "min_ns") +
                           row_number(report, "run_threads", "max_ns"),
                       1e5);
    cr_assert_leq(atoi(must("cat traces/trace.*.bin | wc -c")), 2 * (2 << 20));
}

Test(whole_run, gcc)
{
    check_threads_and_child("gcc");
    must("callsight analyze --format json >a.json && callsight diff a.json a.json --fail-over 50");
    const cJSON *early = analyze_json("--to 10ms");
    cr_assert_null(find_row(early, "last"));
}

Test(whole_run, clang_source_hooks)
{
    check_threads_and_child("--hooks source clang");
}

Test(whole_run, up_to_sigkill)
{
    build("gcc");
    const cJSON *report = record("", "kill");
    assert_whole(report, 0);
    cr_assert_eq(row_number(report, "main", "unfinished"), 1);
    cr_assert_eq(row_number(report, "last", "unfinished"), 1);
}

Test(whole_run, coroutines_zones_and_no_files)
{
    build("gcc");
    const cJSON *report = record("", "tasks");
    assert_whole(report, 2);
    cr_assert_eq(row_number(report, "task", "calls"), 2);
    cr_assert_eq(row_number(report, "task", "unfinished"), 1);
    cr_assert_lt(row_number(report, "task", "max_ns"), row_number(report, "task", "incl_ms") * 1e6);
    report = record("", "zones");
    assert_whole(report, 0);
    cr_assert_eq(row_number(report, "step", "calls"), 5 * REQUESTS);
    assert_whole(record("", "closed"), 0);
}

Test(whole_run, stop_still_cuts)
{
    build("gcc");
    cr_assert(has_notice(record("--full stop", ""), "stopped at its disk budget"));
}
