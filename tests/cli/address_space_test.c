/* A program that fits its limit on memory, with some room to spare, still does when it is traced.
 */
#include "engine/base/array.h"
#include "tests/support/support.h"

static void build(void)
{
    sandbox_enter();
    const char *source = repository_path("tests/cli/run_programs/limited.c");
    must("callsight cc gcc -O1 -pthread %s -o app && gcc -O1 -pthread %s -o plain", source, source);
    must("gcc %s -o without_perf", repository_path("tests/cli/run_programs/without_perf.c"));
}

TestSuite(address_space, .init = build, .fini = sandbox_leave, .timeout = 300);

static const cJSON *run_under(const char *limit, const char *options, const char *command)
{
    must("./without_perf callsight run %s --exe ./%.*s -- sh -c 'ulimit %s 65536; exec ./%s'",
         options, (int)strcspn(command, " "), command, limit, command);
    return analyze_json("");
}

static void assert_whole_and_sampled(const cJSON *report)
{
    cr_assert_eq(row_number(report, "left", "calls"), 6 * 65535);
    cr_assert_gt(row_number(report, "work", "incl_cpu_ms"), 100);
    cr_assert(!has_notice(report, "ulimit"));
}

Test(address_space, every_mode_leaves_the_program_its_memory)
{
    const char *const modes[] = {"", "--mode summary", "--mode tree --overhead off"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        assert_whole_and_sampled(run_under("-v", modes[i], "app"));
    assert_whole_and_sampled(run_under("-d", "--mode tree --overhead off", "app"));
    cr_assert(has_notice(run_under("-v", "--ring 8 --overhead off", "app"), "rings are smaller"));
}

Test(address_space, a_program_may_set_the_limit_itself)
{
    must("./without_perf callsight run ./app own");
    assert_whole_and_sampled(analyze_json(""));
#ifdef __x86_64__
    must("./without_perf callsight run ./plain own");
    assert_whole_and_sampled(analyze_json(""));
    assert_whole_and_sampled(run_under("-v", "", "plain"));
#endif
}

Test(address_space, many_small_threads_are_recorded_whole)
{
    must("callsight cc gcc -O1 -pthread %s -o crowd",
         repository_path("tests/cli/run_programs/crowd.c"));
    cr_assert_eq(row_number(run_under("-v", "--no-samples", "crowd"), "step", "calls"), 48 * 10000);
}

Test(address_space, the_capture_gives_way_and_says_so)
{
    cr_assert(has_notice(run_under("-v", "--overhead off", "app deep"), "its memory ran out"));
    cr_assert_eq(shell("callsight run sh -c 'ulimit -v 65536; exec ./app greedy'").status, 4);
    cr_assert(has_notice(analyze_json(""), "a limit of 64.0 MB on its memory"));
}
