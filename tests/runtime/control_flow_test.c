/* Calls that begin or end in unusual ways, in programs that are built as users build them. */
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(control_flow);

#define MS UINT64_C(1000000)

static void build(const Toolchain *toolchain, const char *flags, const char *file)
{
    build_by_launcher(toolchain, formatted("%s %s -o program", flags, program_path(file)));
}

static const Profile *check_paths(const Toolchain *toolchain, const char *file)
{
    build(toolchain, "", file);
    assert_paths(trace_ok("TRACE_MODE=tree", "./program"), read_file(program_path(file)));
    const Profile *profile = trace_ok("", "./program");
    assert_paths(profile, read_file(program_path(file)));
    return profile;
}

static void test_exception_times(const Toolchain *toolchain, const char *flags)
{
    const char *slow[] = {"slow_library_throw", "slow_rethrow", "slow_cleanup", "slow_exit",
                          "slow_cancelled"};
    build(toolchain, flags, "slow_exceptions.cpp");
    const Profile *profile = trace_ok("", "./program");
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        cr_expect_geq(stats_of(profile, slow[i])->incl_ns, 19 * MS, "%s", slow[i]);
    cr_expect_geq(stats_of(profile, "main")->self_ns, 5 * 19 * MS);
    if (!strstr(flags, "-fno-pie"))
        cr_expect_geq(stats_of(profile, "slow_cleanup")->incl_ns,
                      stats_of(profile, "quick_throw")->incl_ns + 19 * MS);
}

TEST_EACH_TOOLCHAIN(control_flow, exceptions_keep_time, test_exception_times, "")

Test(control_flow, exceptions_keep_time_however_the_program_is_linked)
{
    test_exception_times(&gcc_binary, "-static");
    test_exception_times(&gcc_binary, "-fno-pie -no-pie");
}

Test(control_flow, a_nested_function_has_its_calls)
{
    cr_assert_eq(check_paths(&gcc_binary, "nested.c")->unfinished, 0);
    cr_assert_eq(check_paths(&gcc_source, "nested.c")->unfinished, 0);
}

Test(control_flow, a_clone_leaves_its_parents_figures_alone)
{
    cr_assert(profile_has_notice(check_paths(&gcc_binary, "cloned.c"), "clone(CLONE_VM)"));
    cr_assert(profile_has_notice(check_paths(&clang_binary, "cloned.c"), "clone(CLONE_VM)"));
}

static void test_migration(const Toolchain *toolchain, const char *file)
{
    cr_assert_not(profile_has_notice(check_paths(toolchain, file), "may be wrong"));
}

TEST_EACH_TOOLCHAIN(control_flow, a_coroutine_moves, test_migration, "migrating.c")

static void test_unfollowable(const Toolchain *toolchain, const char *file)
{
    build(toolchain, "", file);
    cr_assert(profile_has_notice(trace_ok("", "./program"), "take turns on one stack"));
    for (int tree = 0; tree < 2; tree++) {
        const Profile *profile = trace_ok(tree ? "TRACE_MODE=tree" : "", "./program preempted");
        cr_assert(profile_has_notice(profile, "a signal handler switched coroutines"));
        assert_counts(profile, "main 1\nfirst 1\nsecond 1\non_tick 1000\n", "yield");
    }
}

TEST_EACH_TOOLCHAIN(control_flow, doubtful_coroutines_are_announced, test_unfollowable,
                    "unfollowable.c")

#if defined(__x86_64__)

static void test_tail_chains(const Toolchain *toolchain, const char *flags)
{
    build(toolchain, flags, "tail_chains.c");
    cr_assert_str_eq(must("./program"), "ok\n");
    const Profile *profile = trace_ok("", "./program");
    cr_assert_eq(calls_of(profile, "even") + calls_of(profile, "odd"), 20001);
    cr_assert_eq(calls_of(profile, "count_down"), 20001);
    cr_assert_eq(calls_of(profile, "add"), 20001);
    cr_assert_eq(profile->unfinished, 0);
    cr_assert_eq(calls_on_path(profile, "run;wrapper;nap"), 1);
    cr_assert_geq(stats_of(profile, "nap")->incl_ns, 19 * MS);
}

TEST_EACH_TOOLCHAIN(control_flow, tail_calls_need_no_stack, test_tail_chains, "")

Test(control_flow, tail_calls_need_no_stack_under_other_flags)
{
    test_tail_chains(&gcc_binary, "-pipe -fPIC -fno-plt -fno-omit-frame-pointer -fcf-protection");
    test_tail_chains(&clang_binary, "-O3 -fno-pie -no-pie -fno-omit-frame-pointer");
}

static void test_symmetric_transfer(const Toolchain *toolchain, const char *file)
{
    build(toolchain, "-std=c++20", file);
    cr_assert_eq(calls_of(trace_ok("TRACE_MODE=summary", "ulimit -s 256; ./program"), "leaf"),
                 200000);
    assert_contains(must("callsight run -- ./program"), "ok\n"); /* with counted functions */
}

TEST_EACH_TOOLCHAIN(control_flow, coroutines_hand_over, test_symmetric_transfer,
                    "symmetric_transfer.cpp")

#endif
