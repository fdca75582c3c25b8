/* Programs that give up their right to files, or to system calls, and children that escape. */
#include "engine/base/array.h"
#include "tests/support/support.h"

#include <stdlib.h>

SANDBOX_SUITE(confined);

enum {
    CALLS = 300000,
    CANNOT = 77
};

static void build(const char *compiler, const char *more)
{
    must("chmod 755 . && mkdir -p jail && callsight cc %s -O2 -g -pthread %s -o app %s", compiler,
         repository_path("tests/cli/run_programs/confined.c"), more);
}

/* The program must end as it does untraced. NULL if this user cannot do `how`. */
static const cJSON *record(const char *options, const char *how)
{
    Outcome run = shell("ulimit -c 0; callsight run --overhead off %s -- ./app %s", options, how);
    if (run.status == CANNOT)
        return NULL;
    cr_assert_eq(run.status, 0, "%s %s: %s", options, how, run.err);
    cr_assert_geq(atoi(run.out), CALLS, "%s", run.out);
    return analyze_json("");
}

static void assert_whole(const char *options, const char *how, int parts)
{
    const cJSON *report = record(options, how);
    if (!report)
        return;
    cr_assert_eq(row_number(report, "handle", "calls"), parts * CALLS, "%s %s", options, how);
    cr_assert_eq(row_number(report, "descend", "calls"), parts * 5001, "%s %s", options, how);
    cr_assert_not(has_notice(report, "missing"), "%s %s", options, how);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0, "%s %s", options, how);
    cr_assert_str_empty(must("find jail -mindepth 1; ls -A traces | grep 'annex$' || true"));
}

Test(confined, servers_are_recorded_whole)
{
    const char *ways[] = {"setuid", "exec", "chroot", "closed", "no-growth", "namespaces"};
    build("gcc", "");
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_whole("", ways[i], 3);
    assert_whole("--overhead 10", "setuid", 3);
    assert_whole("--mode tree", "chroot", 3);
    assert_whole("--mode summary", "closed", 3);
}

Test(confined, other_pid_namespace_claims_no_cpu_time)
{
    build("gcc", "");
    const cJSON *report = record("", "namespaces");
    if (!report)
        cr_skip_test("namespaces need root");
    cr_assert(has_notice(report, "pid namespace"));
    cr_assert_null(cJSON_GetObjectItem(find_row(report, "serve"), "blocked_ms"));
    cr_assert_not(has_notice(record("", "none"), "pid namespace"));
}

Test(confined, seccomp_filters_change_nothing)
{
    const char *ways[] = {"kill", "errno", "unseen", "harmless"};
    build("gcc", "");
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_whole("", ways[i], 3);
    assert_whole("", "allow-list", 1);
    assert_whole("--overhead 10", "allow-list", 1);
    assert_whole("--mode tree", "allow-list", 1);
    const cJSON *strict = record("", "strict");
    cr_assert(!strict || has_notice(strict, "strict mode"));
    const cJSON *clockless = record("", "no-clock");
    cr_assert(!clockless || has_notice(clockless, "PR_SET_TSC"));
}

Test(confined, filter_of_libseccomp)
{
    build("clang", "-DWITH_LIBSECCOMP -lseccomp");
    assert_whole("", "allow-list", 1);
}

Test(confined, without_a_parent)
{
    build("gcc", "");
    cr_assert_eq(atoi(must("TRACE_ENABLE=1 ./app allow-list")), CALLS);
    cr_assert_eq(row_number(analyze_json(""), "handle", "calls"), CALLS);
    cr_assert_eq(atoi(must("rm -r traces; TRACE_ENABLE=1 ./app harmless")), 3 * CALLS);
    cr_assert_eq(row_number(analyze_json(""), "handle", "calls"), 3 * CALLS);
    cr_assert_eq(atoi(must("rm -r traces; TRACE_ENABLE=1 ./app closed")), 3 * CALLS);
    cr_assert(has_notice(analyze_json(""), "recorded whole by `callsight run`"));
    cr_assert_eq(atoi(must("rm -r traces; TRACE_ENABLE=1 ./app kill")), 3 * CALLS);
    cr_assert(has_notice(analyze_json(""), "a child process could not open its trace"));
}

Test(confined, ring_keeps_the_slowest_calls)
{
    build("gcc", "");
    const cJSON *report = record("--slower-than slow=1ms --snapshots 2", "kill slow");
    const cJSON *snapshots = json_member(report, "snapshots"), *snapshot;
    int slow_calls = 0;
    cJSON_ArrayForEach(snapshot, snapshots) slow_calls +=
        strstr(string_in(snapshot, "reason"), "slow took") != NULL;
    cr_assert_eq(slow_calls, 2);
    cr_assert_geq(row_number(report, "slow", "calls"), 2);
    cr_assert_geq(row_number(report, "handle", "calls"), CALLS);
    cr_assert_not(has_notice(report, "more events than the ring holds"));
    cr_assert(has_notice(record("--ring 1 --slower-than serve=1us", "none"),
                         "more events than the ring holds"));
}

Test(confined, snapshots_of_parent_and_child_have_their_own_numbers)
{
    build("gcc", "");
    const cJSON *snapshots = json_member(record("--trigger serve", "none"), "snapshots");
    cr_assert_geq(cJSON_GetArraySize(snapshots), 2);
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(number_in(cJSON_GetArrayItem(snapshots, i), "number"), i + 1);
        const cJSON *one = analyze_json(formatted("--snapshot %d", i + 1));
        cr_assert_eq(row_number(one, "serve", "calls"), 1);
    }
}

static void start_waiting(const char *options)
{
    must("callsight run --overhead off %s -- ./app closed wait >out 2>&1 & echo $! >job", options);
    wait_until("grep -q 900000 out");
}

Test(confined, is_read_live_and_outlives_the_run)
{
    build("gcc", "");
    start_waiting("");
    cr_assert_eq(row_number(analyze_json(""), "handle", "calls"), 3 * CALLS);
    must("kill -KILL $(cat job)");
    wait_until("! callsight analyze --format json | grep -q '\"running\": *true'");
    cr_assert_eq(row_number(analyze_json(""), "handle", "calls"), 3 * CALLS);
}

Test(confined, ring_is_saved_on_request)
{
    build("gcc", "");
    start_waiting("--ring 8");
    Outcome asked = shell("callsight snapshot $(cat job)");
    const cJSON *report = analyze_json("--snapshot 1");
    must("kill -KILL $(cat job)");
    cr_assert_eq(asked.status, 0, "%s", asked.err);
    cr_assert_eq(row_number(report, "handle", "calls"), 2 * CALLS);
}

Test(confined, children_that_escape_are_named)
{
    build("gcc", "");
    cr_assert(has_notice(record("", "exec-own"), "./app was started with an environment"));
    cr_assert(has_notice(record("", "spawn-own"), "./app was started with an environment"));
    const cJSON *shut_out = record("", "close-exec");
    cr_assert(!shut_out || has_notice(shut_out, "./app was started with no way left"));
    assert_whole("", "exec-plain", 3);
}

/* The runtime reads the kernel's choice through this program's own syscall(). */
Test(confined, cycle_counter_that_the_kernel_has_left_is_not_used)
{
    write_file("clock.c",
               "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <string.h>\n"
               "#include <sys/syscall.h>\n"
               "long syscall(long n, long a, char *b, long c, long d, long e, long f) {\n"
               "  long (*real)(long, ...) = dlsym(RTLD_NEXT, \"syscall\");\n"
               "  if (n == SYS_openat && strstr(b, \"clocksource\")) b = \"source\";\n"
               "  return real(n, a, b, c, d, e, f);\n}\n");
    must("gcc -w -c clock.c");
    build("gcc", "clock.o");
    const char *sources[] = {"hpet", "acpi_pm", "tsc"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        /* Bit 0 of the file's flags says that its times are cycles. */
        int flags = atoi(must("rm -rf traces; echo %s >source; TRACE_ENABLE=1 TRACE_MAX=9 ./app "
                              "worker && od -An -tu4 -j20 -N4 traces/*.0.0.bin",
                              sources[i]));
        cr_assert_eq(flags & 1, i == 2, "%s", sources[i]);
    }
}

#ifdef __x86_64__
Test(confined, a_patched_program_survives_its_own_filter_after_an_exec)
{
    must("gcc -O2 %s -o app", repository_path("tests/cli/run_programs/filtered_exec.c"));
    assert_contains(must("callsight run --out report ./app"), "survived");
    cr_assert(has_notice(analyze_json(""), "under the program's seccomp filter"));
}
#endif
