/* Recording on demand. */
#include "tests/cli/recorder_support.h"

#include <stdlib.h>

SANDBOX_SUITE(attach);

/* Attaches in the background, and waits for calls of `function`. The viewer's pid is in ./viewer.
 */
static void start_viewer(int pid, const char *function)
{
    must("rm -rf traces viewer left; (callsight attach %d >report 2>&1 & echo $! >viewer; wait $!; "
         "touch left) >/dev/null 2>&1 &",
         pid);
    wait_until("test -s viewer && callsight analyze | grep -q %s", function);
}

static void end_viewer(const char *signal)
{
    must("kill -%s $(cat viewer)", signal);
    wait_until("test -f left");
}

static void await_release(int pid)
{
    wait_until("! grep -q 'trace\\.%d\\.' /proc/%d/maps", pid, pid);
}

/* Only samples know the calls that were open at the start, so a path may begin anywhere. */
static void assert_true_tails(void)
{
    assert_paths_match("",
                       "main|(main;)?busy|((main;)?busy;)?churn|work|brief|(work;|brief;)?serve|"
                       "((work;|brief;)?serve;)?request|"
                       "(((work;|brief;)?serve;)?request;)?leaf");
}

static void check_repeated_attach(const char *hooks, const char *scene)
{
    recorder_build(hooks);
    int pid = recorder_start(formatted("TRACE_ENABLE=demand TRACE_MAX_MB=40 ./app %s", scene));
    must("test ! -e traces && callsight attach | grep -E '^ *%d +events +waiting +./app'", pid);
    for (int i = 0; i < 4; i++) {
        start_viewer(pid, "leaf");
        end_viewer("TERM");
        assert_contains(read_file("report"), "leaf");
        assert_contains(read_file("report"), "calls that were open at the attach");
        assert_true_tails();
    }
    recorder_finish();
    cr_assert_str_empty(read_file("err"));
    must("awk '$5 == %d { exit 1 }' /proc/sysvipc/shm", pid);
}

Test(attach, can_be_repeated_under_source_hooks)
{
    check_repeated_attach("source", "paced");
}

Test(attach, can_be_repeated_on_busy_threads_under_binary_hooks)
{
    check_repeated_attach("binary", "busy");
}

Test(attach, stops_when_the_viewer_is_killed)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=demand ./app paced");
    start_viewer(pid, "leaf");
    assert_contains(shell("callsight attach %d --dir other", pid).err, "another callsight");
    end_viewer("KILL");
    await_release(pid);
    assert_contains(must("callsight analyze"), "ran on after the recording");
    double events = number_in(analyze_json(""), "events");
    wait_until("callsight attach %d --dir later --timeout 100ms | grep -q leaf", pid);
    cr_assert_eq(number_in(analyze_json(""), "events"), events);
    recorder_finish();
}

Test(attach, keeps_totals_and_ends_with_the_program)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=demand TRACE_MODE=tree ./app paced");
    start_viewer(pid, "leaf");
    end_viewer("TERM");
    start_viewer(pid, "leaf");
    recorder_finish();
    wait_until("test -f left");
    assert_contains(read_file("report"), formatted("process %d ended", pid));
    assert_contains(read_file("report"), "mode=tree");
    assert_true_tails();
}

Test(attach, a_fork_child_waits_for_a_viewer_of_its_own)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=demand ./app family");
    wait_until("test -s child");
    start_viewer(pid, "leaf");
    end_viewer("TERM");
    assert_lacks(read_file("report"), "magic_trace");
    start_viewer(atoi(read_file("child")), "magic_trace");
    end_viewer("TERM");
    assert_lacks(read_file("report"), "leaf");
    recorder_finish();
}

Test(attach, an_idle_program_costs_no_earlier_trace)
{
    recorder_build("binary");
    must("callsight run ./app churn 1");
    int pid = recorder_start("TRACE_ENABLE=demand ./app hang");
    cr_assert_str_eq(must("awk '$5 == %d { print $3 }' /proc/sysvipc/shm", pid), "1600\n");
    Outcome outcome = shell("callsight attach %d --timeout 50ms", pid);
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "made no call");
    recorder_finish();
    cr_assert_eq(row_number(analyze_json(""), "leaf", "calls"), 3);
}

Test(attach, names_what_is_wrong)
{
    assert_contains(shell("callsight attach $$ --timeout 1").err, "TRACE_ENABLE=demand");
    assert_contains(shell("callsight attach 2147483647").err, "there is no process");
    assert_contains(shell("callsight attach app").err, "not a process id");
    assert_contains(shell("callsight attach --timeout 1").err, "needs a PID");
    must("test ! -e traces");
}

static void assert_marks(void)
{
    assert_contains(must("callsight analyze --format folded"), "turn;outer;in_library;inner ");
    const char *report = must("callsight analyze --format json");
    assert_contains(report, "\"hello\"");
    assert_contains(report, "\"depth\"");
}

Test(attach, marks_and_libraries_show_on_demand_and_in_a_ring)
{
    const char *source = repository_path("tests/cli/recorder_programs/marked.c");
    must("callsight cc gcc -DAS_LIBRARY -shared -fPIC %s -o libpart.so && "
         "callsight cc gcc %s ./libpart.so -o app",
         source, source);
    int pid = recorder_start("TRACE_ENABLE=demand ./app");
    for (int i = 0; i < 2; i++) {
        start_viewer(pid, "inner");
        wait_until("callsight analyze --format folded | grep -q 'turn;outer;in_library;inner'");
        wait_until("callsight analyze --format json | grep -q hello");
        end_viewer("TERM");
        assert_marks();
    }
    recorder_finish();
    /* Once counted, a function is on a path only if a sample finds it within the ring's moment. */
    assert_contains(must("callsight run --ring 1 --overhead off ./app"),
                    "callsight_snapshot() was called");
    assert_marks();
}

Test(attach, a_ring_ends_with_the_viewer_and_not_with_the_program)
{
    recorder_build("binary");
    int pid = recorder_start("TRACE_ENABLE=demand TRACE_MODE=ring ./app paced");
    assert_contains(must("callsight attach %d --timeout 0.5", pid), ": the viewer left\n");
    recorder_finish();
}
