/* The Timeline pane on the snapshots of a ring. */
#include "tests/support/support.h"
#include "tests/unit/trace_support.h"

SANDBOX_SUITE(timeline_trigger);

static const char *timeline_after(const char *keys)
{
    return must("LC_ALL=C.UTF-8 XDG_CONFIG_HOME=$PWD callsight browse --screenshot --pane timeline "
                "--keys '%s'",
                keys);
}

Test(timeline_trigger, opens_at_the_first_and_lists_them_all)
{
    lay_out_snapshots(false);
    assert_contains(timeline_after(""), "1: b took 10 ns ◆");
    assert_contains(timeline_after(""), "self 10 ns  at 210 ns");
    assert_contains(timeline_after("S"), "3  at 620 ns  the program ended");
    assert_contains(timeline_after("S down enter"), "self 10 ns  at 410 ns");
    assert_contains(timeline_after("S down enter esc"), "self 10 ns  at 210 ns");
}
