/* Triggers, snapshots and attach in the browser. */
#include "tests/screens/screens_support.h"

#include <stdlib.h>

static void enter_with_program(void)
{
    screens_enter();
    must("callsight cc gcc -O2 -pthread %s -o app",
         repository_path("tests/cli/recorder_programs/subject.c"));
}

TestSuite(recorder, .init = enter_with_program, .fini = screens_leave, .timeout = 300);

Test(recorder, sets_a_trigger_and_opens_at_it)
{
    must("mkdir .callsight && callsight run --max-mb 20 ./app series 0 30");
    assert_contains(screen_after("F stl", ""), "stall");
    assert_contains(screen_after("F stl enter 10ms enter", ""), "when stall takes over 10ms");
    screen_after("r", "");
    const char *screen = screen_after("", "");
    assert_contains(screen, "⁵Time]");
    assert_contains(screen, "stall");
    assert_contains(screen_after("S", ""), "stall took");
}

Test(recorder, attaches_from_the_shell_and_from_the_list)
{
    must("TRACE_ENABLE=demand ./app paced >out 2>&1 &");
    wait_until("test -s pid");
    int pid = atoi(read_file("pid"));
    tmux_start(100, 30);
    tmux_type(formatted("callsight attach %d", pid));
    tmux_wait_for("request");
    tmux_keys("X");
    tmux_wait_for("runs on");
    tmux_keys("A");
    tmux_wait_for(formatted("%d  events   waiting   ./app paced", pid));
    tmux_keys("q");
    write_file("stop", "");
    wait_until("grep -q finished out");
}

Test(recorder, saves_the_ring_of_a_running_program_by_a_key)
{
    must("callsight run --ring 1 ./app paced >out 2>&1 &");
    wait_until("test -s pid");
    tmux_start(100, 30);
    tmux_type("callsight");
    tmux_wait_for("! 1");
    tmux_keys("!");
    tmux_wait_for("no snapshot has been taken yet; J takes one");
    tmux_keys("Escape");
    tmux_wait_until_gone("Notices");
    tmux_keys("J");
    tmux_wait_for("saved a snapshot");
    tmux_keys("2");
    tmux_wait_for("request");
    write_file("stop", "");
    wait_until("grep -q finished out");
}
