/* The ring, its triggers and its snapshots. */
#include "engine/trace/write/replacement.h"
#include "tests/cli/recorder_support.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

SANDBOX_SUITE(ring);

static const cJSON *run_json(const char *arguments)
{
    return parse_json(shell("callsight run --format json --top 0 %s", arguments).out);
}

static int snapshot_count(const cJSON *report)
{
    return cJSON_GetArraySize(json_member(report, "snapshots"));
}

static const cJSON *snapshot_at(const cJSON *report, int index)
{
    return cJSON_GetArrayItem(json_member(report, "snapshots"), index);
}

static void assert_only_snapshot(const cJSON *report, const char *reason)
{
    cr_assert_eq(snapshot_count(report), 1);
    assert_contains(string_in(snapshot_at(report, 0), "reason"), reason);
}

static void check_rare_call(const char *hooks)
{
    recorder_build(hooks);
    const cJSON *report =
        run_json("--ring 1 --overhead off --slower-than request=600ms ./app rare");
    assert_only_snapshot(report, "request took");
    cr_assert_geq(number_in(snapshot_at(report, 0), "duration_ms"), 699);
    cr_assert_eq(row_number(report, "stall", "calls"), 1);
    cr_assert_geq(row_number(report, "request", "calls"), 50000);
    cr_assert_lt(row_number(report, "request", "calls"), 70000);
    assert_contains(must("callsight analyze --format folded"), "main;rare;request;stall ");
    cr_assert_lt(atol(must("du -sb traces")), 4000000);
    cr_assert_str_eq(must("stat -c %%a traces/*.bin | sort -u"), "600\n");
}

Test(ring, catches_one_slow_call_in_five_million_under_source_hooks)
{
    check_rare_call("source");
}

Test(ring, catches_one_slow_call_in_five_million_under_binary_hooks)
{
    check_rare_call("binary");
}

Test(ring, keeps_the_first_slow_call_or_the_slowest)
{
    recorder_build("binary");
    const cJSON *report = run_json("--ring 1 --slower-than stall=1ms ./app series 5 400");
    assert_only_snapshot(report, "stall took");
    cr_assert_eq(row_number(report, "request", "calls"), 1);

    report = run_json("--ring 1 --slower-than leaf=1m --slower-than stall=1ms --snapshots 2 "
                      "./app series 5 400 6 500 7");
    cr_assert_eq(snapshot_count(report), 2);
    for (int i = 0; i < 2; i++) {
        cr_assert_geq(number_in(snapshot_at(report, i), "duration_ms"), 399);
        const cJSON *one = analyze_json(formatted("--snapshot %d", i + 1));
        cr_assert_eq(row_number(one, "stall", "calls"), 1);
        cr_assert_geq(row_number(one, "stall", "incl_ms"), 399);
    }
    cr_assert_str_eq(must("ls traces | grep -c snapshot"), "2\n");
}

Test(ring, opens_at_the_slowest_call_and_names_the_snapshot_that_is_read)
{
    recorder_build("binary");
    const cJSON *report = run_json("--slower-than stall=1ms --snapshots 2 ./app series 5 400");
    const char *slowest = string_in(snapshot_at(report, 1), "reason");
    const char *browse = "LC_ALL=C.UTF-8 XDG_CONFIG_HOME=$PWD callsight browse --screenshot";
    assert_contains(must("%s", browse), formatted("2: %s ◆", slowest));
    assert_contains(must("%s --snapshot 1", browse), "1: stall took");
    cr_assert_str_eq(must("callsight analyze | grep -o '^snapshot .'"), "snapshot 1\nsnapshot 2\n");
    cr_assert_str_eq(must("callsight analyze --snapshot 2 | grep -o '^snapshot .'"),
                     "snapshot 2\n");
}

Test(ring, the_browser_offers_the_recorded_command_for_the_next_run)
{
    recorder_build("binary");
    run_json("--ring 1 ./app series 1");
    assert_contains(must("XDG_CONFIG_HOME=$PWD callsight browse --screenshot --keys r"),
                    "run: ./app series 1");
}

static bool says_that_nothing_fired(const char *arguments)
{
    return strstr(shell("callsight run %s", arguments).err, "no trigger fired") != NULL;
}

Test(ring, says_when_no_trigger_fired)
{
    recorder_build("binary");
    cr_assert(says_that_nothing_fired("--slower-than stall=1h ./app series 1"));
    cr_assert(says_that_nothing_fired("--trigger stall --timeout 1 ./app hang"));
    cr_assert_not(says_that_nothing_fired("--trigger stall ./app series 1"));
    cr_assert_not(says_that_nothing_fired("--ring 1 ./app series 1"));
    assert_contains(shell("callsight run --trigger my_zone ./app").err, "a zone");
}

static void check_function_triggers(const char *hooks)
{
    recorder_build(hooks);
    const cJSON *report = run_json("--trigger . ./app phases");
    assert_only_snapshot(report, "magic_trace_stop_indicator was called");
    cr_assert_null(find_row(report, "serve"));

    report = run_json("--trigger 'magic_*' --after 550ms ./app phases");
    assert_only_snapshot(report, "magic_trace_stop_indicator was called");
    cr_assert_geq(number_in(snapshot_at(report, 0), "trigger_ms"), 549);

    report = run_json("--trigger leaf --snapshots 3 ./app phases");
    cr_assert_eq(snapshot_count(report), 3);
    cr_assert_eq(row_number(report, "leaf", "calls"), 3);
}

Test(ring, fires_at_a_function_under_source_hooks)
{
    check_function_triggers("source");
}

Test(ring, fires_at_a_function_under_binary_hooks)
{
    check_function_triggers("binary");
}

Test(ring, saves_the_end_if_nothing_fires)
{
    recorder_build("binary");
    const cJSON *report = run_json("--trigger stall ./app churn 200");
    assert_only_snapshot(report, "the program ended");
    cr_assert_geq(row_number(report, "brief", "calls"), 16);
    cr_assert_eq(row_number(report, "leaf", "calls"), 3 * row_number(report, "brief", "calls"));
    cr_assert_lt(atol(must("du -sb traces")), 4000000, "ended threads pass their rings on");

    static const int deaths[] = {SIGSEGV, SIGKILL};
    for (size_t i = 0; i < sizeof deaths / sizeof *deaths; i++) {
        assert_only_snapshot(run_json(formatted("--ring 1 --overhead off ./app die %d", deaths[i])),
                             "ended");
        assert_contains(must("callsight analyze --format folded"), "main;die;serve;request;leaf ");
    }
    cr_assert_eq(snapshot_count(run_json("--trigger leaf ./app die 9")), 2);
    assert_only_snapshot(run_json("--trigger leaf --timeout 1 ./app hang"), "leaf was called");
}

Test(ring, snapshots_of_busy_threads_are_whole)
{
    recorder_build("binary");
    const cJSON *report = run_json("--ring 1 --snapshots 8 ./app busy 12");
    cr_assert_eq(snapshot_count(report), 8);
    assert_contains(string_in(snapshot_at(report, 7), "reason"), "callsight_snapshot()");
    for (int number = 1; number <= 8; number++)
        assert_true_paths(formatted("--snapshot %d", number));
    assert_true_paths("");
    cr_assert_geq(number_in(analyze_json("--snapshot 8"), "threads"), 5);
}

Test(ring, a_running_program_is_saved_on_request_and_on_ctrl_c)
{
    recorder_build("source");
    int pid = recorder_start("callsight run --ring 1 ./app busy");
    assert_contains(shell("callsight snapshot %d", pid).err, "saved snapshot 1 of process");
    assert_contains(shell("callsight snapshot $(cat job)").err, "analyze traces --snapshot 2");
    assert_true_paths("--snapshot 1");
    assert_true_paths("--snapshot 2");
    must("kill -INT $(cat job)");
    cr_assert_eq(recorder_await_end(), 0);
    const cJSON *report = analyze_json("");
    cr_assert_eq(snapshot_count(report), 3);
    cr_assert_str_eq(string_in(snapshot_at(report, 2), "reason"), "Ctrl-C was pressed");
    assert_true_paths("");
}

Test(ring, a_hung_program_is_saved_with_its_stack)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=1 TRACE_MODE=ring TRACE_RING_MB=1 ./app hang");
    assert_contains(shell("callsight analyze").out, "callsight snapshot");
    must("kill -STOP %d; callsight snapshot %d; kill -CONT %d", pid, pid, pid);
    assert_only_snapshot(analyze_json(""), "it was asked for");
    assert_contains(must("callsight analyze --format folded"), "main;hang;serve;request;leaf ");
    recorder_finish();
}

/* The shell holds the folder as an import does while it writes the trace that will replace it. */
Test(ring, no_snapshot_is_saved_into_a_folder_that_is_being_replaced)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=1 TRACE_MODE=ring TRACE_RING_MB=1 ./app hang");
    Outcome refused = shell("mkdir -p traces/" REPLACEMENT_STAGING " && flock traces "
                            "flock traces/" REPLACEMENT_FOLDER " callsight snapshot %d",
                            pid);
    cr_assert_eq(refused.status, 1);
    assert_contains(refused.err, "another callsight is writing into");
    assert_lacks(must("ls traces"), "snapshot");
    must("callsight snapshot %d", pid);
    assert_only_snapshot(analyze_json(""), "it was asked for");
    recorder_finish();
}

Test(ring, a_kill_at_any_moment_leaves_true_stacks)
{
    uint64_t seed = 7;
    recorder_build("binary");
    for (int trial = 0; trial < 8; trial++) {
        must("rm -rf traces");
        int pid = recorder_start("TRACE_ENABLE=1 TRACE_MODE=ring TRACE_RING_MB=1 "
                                 "TRACE_SNAPSHOTS=4 ./app busy 100000");
        usleep((useconds_t)random_below(&seed, 20000));
        kill(pid, SIGKILL);
        recorder_await_end();
        must("find traces -name 'trace.snapshot.*' -empty -delete"); /* killed as it made one */
        assert_true_paths("");
    }
}

Test(ring, stays_within_the_budget_and_says_so)
{
    recorder_build("binary");
    /* With a budget for hooks, their cost on this machine would decide how far the ring fills. */
    const cJSON *report = run_json("--ring 8 --max-mb 2 --snapshots 5 --overhead off "
                                   "--slower-than stall=1ms ./app series 0 2 2 2");
    cr_assert(has_notice(report, "the rings are smaller"));
    cr_assert(has_notice(report, "a snapshot was not saved"));
    cr_assert_leq(atol(must("cat traces/*.bin | wc -c")), 2 << 20);
}

Test(ring, refuses_bad_options_before_the_run)
{
    static const char *const cases[][2] = {
        {"run --trigger reqest ./app phases", "did you mean request?"},
        {"run --slower-than reqest=1ms ./app phases", "did you mean request?"},
        {"run --slower-than request ./app phases", "FUNC=DURATION"},
        {"run --slower-than request=soon ./app phases", "FUNC=DURATION"},
        {"run --ring 0 ./app phases", "1 or more"},
        {"run --snapshots 0 ./app phases", "1 to 1000"},
        {"run --mode tree --after 1s ./app phases", "needs the ring"},
        {"snapshot app", "not a process id"},
        {"snapshot 2147483647", "there is no process"},
        {"snapshot $$", "not recording into a ring"}};
    recorder_build("binary");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = shell("callsight %s", cases[i][0]);
        cr_assert_neq(outcome.status, 0, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        cr_assert_str_empty(outcome.out);
    }
    Outcome outcome = shell("TRACE_ENABLE=1 TRACE_MODE=ring TRACE_AFTER=3 TRACE_TRIGGER=leaf "
                            "TRACE_SLOWER_THAN=:1=x ./app churn 1");
    assert_contains(outcome.err, "TRACE_AFTER=3 is not");
    assert_contains(outcome.err, "TRACE_TRIGGER=leaf is not");
    assert_contains(outcome.err, "TRACE_SLOWER_THAN=:1=x is not");
    cr_assert_eq(row_number(analyze_json(""), "leaf", "calls"), 3);
}

Test(ring, a_trigger_call_has_its_whole_length_though_the_ring_lost_its_start)
{
    write_file("long.c", "#include <unistd.h>\n"
                         "volatile int sink;\n"
                         "__attribute__((noinline)) void tick(void) { sink++; }\n"
                         "__attribute__((noinline)) void request(void) {\n"
                         "    usleep(200000);\n"
                         "    for (int i = 0; i < 1000000; i++) tick();\n"
                         "}\n"
                         "int main(void) { request(); return 0; }\n");
    must("callsight cc gcc -O2 long.c -o long");
    const char *report =
        must("TRACE_OVERHEAD=off callsight run --ring 1 --slower-than request=100ms ./long");
    const char *trigger = strstr(report, "request took");
    cr_assert(trigger && trigger < strstr(report, "\n== "), "%s", report);
    const cJSON *listed = parse_json(must("callsight calls -f request --format json"));
    const cJSON *call = cJSON_GetArrayItem(json_member(listed, "calls"), 0);
    double trigger_ms = number_in(snapshot_at(analyze_json("traces"), 0), "duration_ms");
    cr_assert_geq(trigger_ms, 200);
    cr_assert_float_eq(number_in(call, "duration_ns") / 1e6, trigger_ms, 0.001);
    cr_assert_leq(number_in(call, "recorded_ns") / 1e6, trigger_ms - 199);
}
