/* Functions that change over from being timed to being counted: no call may be lost or gained. */
#include "tests/runtime/tracing_support.h"

#include <inttypes.h>

SANDBOX_SUITE(governor);

#define MS UINT64_C(1000000)
#define HOT UINT64_C(3000000) /* as in governed.c */

static const Profile *run_governed(const char *settings, const char *way)
{
    return trace_ok(formatted("TRACE_OVERHEAD=10 %s", settings), formatted("./program %s", way));
}

static const FunctionStats *assert_counted(const Profile *profile, const char *name, uint64_t calls)
{
    const FunctionStats *stats = stats_of(profile, name);
    cr_assert_eq(stats->calls, calls, "%s: %" PRIu64 " calls", name, stats->calls);
    cr_assert_eq(stats->timing, TIMING_COUNTED, "%s", name);
    cr_assert_gt(stats->counted_calls, 0);
    cr_assert_eq(stats->unfinished, 0, "%s", name);
    return stats;
}

static const char *address_of(const char *function)
{
    return must("nm program | sed -n 's/ t %s$//p' | tr -d '\\n'", function);
}

static void check_modes(void)
{
    static const char *const modes[] = {"events", "summary", "tree"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = run_governed(formatted("TRACE_MODE=%s", modes[i]), "code");
        assert_counted(profile, "tiny", HOT);
        cr_assert_eq(stats_of(profile, "repeat")->timing, TIMING_EXACT);
        cr_assert_eq(profile->calls, HOT + 2);
    }
}

static void check_threads(void)
{
    const Profile *profile = run_governed("", "threads");
    assert_counted(profile, "tiny", 10 * HOT + 8);
    uint64_t seen = 0;
    ARRAY_EACH(thread, &profile->threads) {
        cr_assert(thread->calls == 1 || thread->calls % HOT == 2, "%" PRIu64, thread->calls);
        seen |= 1U << thread->calls / HOT;
    }
    cr_assert_eq(seen, 0x1f);
    cr_assert_eq(profile->threads.count, 13);
}

static void check_open_calls(void)
{
    const FunctionStats *stats = assert_counted(run_governed("", "waiting"), "maybe_wait", HOT + 1);
    cr_assert_geq(stats->max_ns, 20 * MS);
    const Profile *profile = run_governed("", "recursion");
    stats = assert_counted(profile, "branch", (1 << 22) - 1);
    cr_assert_geq(stats->max_ns, 20 * MS);
    cr_assert_eq(stats->timed_calls + stats->counted_calls, stats->calls);
}

static void check_slow_calls(const Toolchain *toolchain)
{
    const Profile *profile = run_governed("", "requests");
    assert_counted(profile, "tiny", 20000000);
    cr_assert_eq(stats_of(profile, "request")->timing, TIMING_EXACT);
    cr_assert_geq(stats_of(profile, "request")->max_ns, 20 * MS);
    profile = run_governed("", "relay");
    assert_counted(profile, "relay", HOT);
    cr_assert_geq(stats_of(profile, "slow_path")->min_ns, 20 * MS);
    cr_assert_eq(profile->unfinished, 0);
    if (!toolchain->is_binary)
        cr_assert_geq(stats_of(profile, "pause_inlined")->min_ns, MS);
}

static void check_children_and_deaths(void)
{
    const Profile *profile = run_governed("", "children");
    assert_counted(profile, "tiny", HOT + 600000);
    cr_assert_eq(profile->threads.count, 3);
    ARRAY_EACH(thread, &profile->threads)
        cr_assert(thread->calls == 200001 || thread->calls == HOT + 200004);
    cr_assert_eq(run_traced("TRACE_OVERHEAD=10", "./program killed; exit $?").status, 137);
    assert_counted(load_profile(), "tiny", HOT);
}

static void check_signals(void)
{
    Outcome outcome = run_traced("TRACE_OVERHEAD=10", "./program signals");
    assert_counted(load_profile(), "tiny", HOT + 200 + strtoull(outcome.err, NULL, 10));
}

static void test_change_over(const Toolchain *toolchain, const char *flags)
{
    build_by_launcher(toolchain, formatted("%s %s -o program", flags, program_path("governed.c")));
    check_modes();
    check_threads();
    check_open_calls();
    check_slow_calls(toolchain);
    check_children_and_deaths();
    check_signals();
}

TEST_EACH_TOOLCHAIN(governor, counts_stay_exact, test_change_over, "")

/* Calls of other shapes, and no room for the count. */
Test(governor, other_ways_to_build)
{
    static const char *const flags[] = {"-static -Os", "-no-pie -fno-pie -fcf-protection", "-O1"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        build_by_launcher(&gcc_binary,
                          formatted("%s %s -o program", flags[i], program_path("governed.c")));
        assert_counted(run_governed("", "code"), "tiny", HOT);
        cr_assert_eq(
            run_governed(formatted("TRACE_TIME=:%s", address_of("tiny")), "hot")->counted_calls, 0);
        check_children_and_deaths();
    }
}

static void test_plugins(const Toolchain *toolchain, const char *flags)
{
    const char *source = program_path("governed.c");
    build_by_launcher(toolchain, formatted("%s -rdynamic -o program", source));
    build_by_launcher(toolchain, formatted("%s %s -o plugin.so", flags, source));
    assert_counted(run_governed("", "plugins"), "tiny", 3 * HOT);
    assert_counted(run_governed("", "confined"), "tiny", HOT);
    must("%s %s %s %s -o plugin.so", toolchain->cc, toolchain->hooks, flags, source);
    assert_counted(run_governed("", "plugins"), "tiny", 3 * HOT);
}

TEST_EACH_TOOLCHAIN(governor, plugins_and_confinement, test_plugins, "-DPLUGIN -fPIC -shared")

Test(governor, leaves_alone_what_it_must)
{
    build_traced(&gcc_source, formatted("%s -o program", program_path("governed.c")));
    cr_assert_eq(run_governed("", "brief")->counted_calls, 0);
    cr_assert_eq(trace_ok("", "./program hot")->counted_calls, 0);
    cr_assert_eq(trace_ok("TRACE_OVERHEAD=OFF", "./program hot")->counted_calls, 0);
    const char *tiny = address_of("tiny");
    cr_assert_eq(run_governed(formatted("TRACE_TIME=:%s", tiny), "hot")->counted_calls, 0);
    cr_assert_eq(run_governed(formatted("TRACE_ONLY=:%s", tiny), "hot")->counted_calls, 0);
    assert_contains(run_traced("TRACE_OVERHEAD=lots", "./program brief").err,
                    "TRACE_OVERHEAD=lots is not a percentage or off");
}

Test(governor, keeps_to_a_narrowed_run)
{
    build_traced(&gcc_source, formatted("%s -o program", program_path("governed.c")));
    const char *skip = formatted("TRACE_SKIP=:%s", address_of("skipped"));
    assert_counted(run_governed(skip, "narrowed"), "tiny", HOT + 10);
    const char *only = formatted("TRACE_ONLY=:%s", address_of("repeat"));
    assert_counted(run_governed(only, "threads"), "tiny", 10 * HOT);
    assert_counted(run_governed("TRACE_CLOCK=mono", "code"), "tiny", HOT);
}

/* Only aarch64 has its code rewritten. */
static void test_machine(const char *triple, const char *machine, const char *way)
{
    const char *arguments =
        formatted("-DHOT=300000 -DBRANCH_DEPTH=18 %s -o program", program_path("governed.c"));
    const char *program = formatted("%s ./program", build_for_machine(triple, machine, arguments));
    const Profile *profile = trace_ok("TRACE_OVERHEAD=10", formatted("%s %s", program, way));
    assert_counted(profile, "tiny", 300000);
    assert_counted(trace_ok("TRACE_OVERHEAD=10", formatted("%s threads", program)), "tiny",
                   3000008);
    profile = trace_ok("TRACE_OVERHEAD=10", formatted("%s recursion", program));
    cr_assert_geq(assert_counted(profile, "branch", (1 << 19) - 1)->max_ns, 20 * MS);
}

Test(governor, aarch64)
{
    test_machine("aarch64-linux-gnu", "aarch64", "code");
}

Test(governor, powerpc)
{
    test_machine("powerpc-linux-gnu", "ppc", "hot");
}

static void test_control_flow(const Toolchain *toolchain, int seeds)
{
    static const char *const files[] = {"exceptions.cpp", "many_coroutines.c"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        build_traced(toolchain, formatted("%s -o program", program_path(files[i])));
        check_random_change_overs("./program", seeds);
    }
    /* Only a link that wraps longjmp can follow it into a counted function. */
    build_by_launcher(toolchain, formatted("%s -o program", program_path("jumps.c")));
    check_random_change_overs("./program", seeds);
}

TEST_EACH_TOOLCHAIN(governor, control_flow_survives, test_control_flow, 8)
