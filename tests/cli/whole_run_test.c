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
    assert_contains(must("callsight browse --pane timeline --screenshot"), "timeline ends");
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

/* Their totals need more than the usual share of the budget. */
Test(whole_run, many_threads_in_many_functions)
{
    write_file(
        "wide.c",
        "#include <pthread.h>\n#include <stdio.h>\n"
        "#define F(n) __attribute__((noinline)) void f##n(void) { sink += n; }\n"
        "#define C(n) f##n();\n"
        "#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) "
        "X(n##7) X(n##8) X(n##9)\n"
        "#define ALL(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5)\n"
        "volatile int sink; pthread_barrier_t gate; ALL(F)\n"
        "void *work(void *unused) { pthread_barrier_wait(&gate);\n"
        "  for (int i = 0; i < 600; i++) { ALL(C) }\n"
        "  pthread_barrier_wait(&gate); ALL(C) pthread_barrier_wait(&gate); return unused; }\n"
        "int main(void) { pthread_t all[64]; pthread_barrier_init(&gate, 0, 64);\n"
        "  for (int i = 0; i < 64; i++) pthread_create(&all[i], 0, work, 0);\n"
        "  for (int i = 0; i < 64; i++) pthread_join(all[i], 0); }\n");
    must("callsight cc gcc -O2 -pthread wide.c -o app && callsight run --overhead off --max-mb 10 "
         "./app");
    const cJSON *report = analyze_json("");
    cr_assert(has_notice(report, "the timeline and its single calls end at"));
    cr_assert_not(has_notice(report, "missing"));
    cr_assert_eq(row_number(report, "f59", "calls"), 64 * 601);
}

Test(whole_run, stop_still_cuts)
{
    build("gcc");
    cr_assert(has_notice(record("--full stop", ""), "stopped at its disk budget"));
}
