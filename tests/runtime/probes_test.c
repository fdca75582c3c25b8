/* The probes, built by `callsight cc` under both compilers, both kinds of hook and all three modes:
 * each behaves as it does untraced, has the counts of its .expect file, and shows what its row in
 * the README says. So does each when it is compiled plainly, and patched by `run`. */
#include "tests/runtime/tracing_support.h"

#include <signal.h>

SANDBOX_SUITE(probes);

#define MS UINT64_C(1000000)

typedef struct {
    const char *name;
    int status;
    const char *paths; /* all of them; NULL where they are too many */
    void (*check)(const Profile *profile);
} Probe;

static void check_basic(const Profile *profile)
{
    cr_assert_leq(llabs((long long)(stats_of(profile, "main")->incl_ns - profile->traced_ns)), 10);
}

static void check_recursion(const Profile *profile)
{
    const char *chains[] = {"descend", "is_even", "is_odd"};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        cr_assert_geq(stats_of(profile, chains[i])->incl_ns, 20 * MS);
        cr_assert_leq(stats_of(profile, chains[i])->incl_ns + 20 * MS,
                      stats_of(profile, "main")->incl_ns);
    }
}

static void check_deep_recursion(const Profile *profile)
{
    cr_assert_leq(stats_of(profile, "dive")->incl_ns, stats_of(profile, "diver")->incl_ns);
    cr_assert_eq(stats_of(profile, "diver")->child_calls, 11);
}

static void check_sleep_after(const Profile *profile, const char *parentheses)
{
    const FunctionStats *after = stats_of(profile, formatted("after%s", parentheses));
    cr_assert_geq(after->self_ns, 50 * MS);
    cr_assert_leq(stats_of(profile, formatted("level1%s", parentheses))->incl_ns + after->self_ns,
                  stats_of(profile, formatted("driver%s", parentheses))->incl_ns + 10);
}

static void check_longjmp(const Profile *profile)
{
    check_sleep_after(profile, "");
    cr_assert_eq(stats_of(profile, "level3")->unfinished, 100);
    cr_assert_eq(profile->unfinished, 300);
}

static void check_exception(const Profile *profile)
{
    check_sleep_after(profile, "()");
}

static void check_named_threads(const Profile *profile)
{
    size_t workers = 0;
    cr_assert_eq(profile->threads.count, 9);
    ARRAY_EACH(thread, &profile->threads) {
        if (!string_starts_with(thread->name, "worker-"))
            continue;
        cr_assert_eq(thread->events, 2 * (1 + 1000 * (uint64_t)(thread->name[7] - '0' + 1)));
        workers++;
    }
    cr_assert_eq(workers, 8);
}

static void check_many_threads(const Profile *profile)
{
    cr_assert_eq(profile->threads.count, 2001);
    cr_assert_lt(atoi(must("du -sk traces")), profile->info.mode == MODE_EVENTS ? 1000 : 12000);
}

static void check_threads_at_exit(const Profile *profile)
{
    cr_assert_gt(calls_of(profile, "spin"), 0);
    /* Totals take two stores for a call, and the exit may stop each spinning thread between them.
     */
    int64_t surplus =
        (int64_t)(stats_of(profile, "worker")->child_calls - calls_of(profile, "spin")) - 4000;
    cr_assert_leq(llabs(surplus), profile->info.mode == MODE_EVENTS ? 0 : 2);
    cr_assert_eq(stats_of(profile, "worker")->unfinished, 4);
    cr_assert_eq(stats_of(profile, "main")->unfinished, 1);
}

static void check_thread_cancel(const Profile *profile)
{
    cr_assert_eq(profile->unfinished, 5);
    cr_assert_eq(profile->open_calls, 0);
}

static void check_fork(const Profile *profile)
{
    cr_assert_eq(profile->threads.count, 2);
    cr_assert_neq(profile->threads.items[0].pid, profile->threads.items[1].pid);
}

static void check_three_images(const Profile *profile)
{
    cr_assert_eq(profile->info.processes.count, 3);
}

static void check_death(const Profile *profile)
{
    cr_assert_str_eq(deepest_open_stack(profile), "main;outer;die");
}

static void check_overflow(const Profile *profile)
{
    cr_assert_geq(stats_of(profile, "runaway")->unfinished, 2000);
    cr_assert_eq(calls_of(profile, "runaway"), stats_of(profile, "runaway")->unfinished);
    cr_assert(string_starts_with(deepest_open_stack(profile), "main;outer;runaway;runaway;"));
}

static void check_endless(const Profile *profile)
{
    cr_assert(string_starts_with(deepest_open_stack(profile), "main;outer;serve"));
    cr_assert_gt(calls_of(profile, "tick"), 0);
    cr_assert_geq(stats_of(profile, "serve")->incl_ns, (calls_of(profile, "tick") - 1) * MS);
}

static void check_signal_storm(const Profile *profile)
{
    cr_assert_eq(stats_of(profile, "on_alarm")->child_calls, 1000);
    cr_assert_eq(profile->unfinished, 0);
}

static void check_rare_slow(const Profile *profile)
{
    cr_assert_geq(stats_of(profile, "request")->max_ns, 20 * MS);
    cr_assert_lt(stats_of(profile, "request")->p99_ns, MS);
}

#define DEATH " > main 1\n > main;work 5000\n > main;outer 1\n > main;outer;die 1\n"
#define SERVING                                                                                    \
    " > main 1\n > main;work 5000\n > main;outer 1\n > main;outer;serve 1\n"                       \
    " > main;outer;serve;tick *\n"

static const Probe probes[] = {
    {"basic", 0,
     " > main 1\n > main;outer 10\n > main;outer;middle 100\n > main;outer;middle;leaf 1000\n",
     check_basic},
    {"recursion", 0, NULL, check_recursion},
    {"deep_recursion", 0, NULL, check_deep_recursion},
    {"inline_tail"},
    {"longjmp", 0,
     " > main 1\n > main;driver 1\n > main;driver;level1 100\n > main;driver;level1;level2 100\n"
     " > main;driver;level1;level2;level3 100\n > main;driver;recover 100\n"
     " > main;driver;after 1\n",
     check_longjmp},
    {"exception", 0,
     " > main 1\n > main;driver() 1\n > main;driver();level1() 100\n"
     " > main;driver();level1();level2() 100\n > main;driver();level1();level2();level3() 100\n"
     " > main;driver();level1();level2();Guard::~Guard() 100\n"
     " > main;driver();level1();level2();Guard::~Guard();cleanup() 100\n"
     " > main;driver();recover() 100\n > main;driver();after() 1\n",
     check_exception},
    {"cpp_names"},
    {"named_threads", 0, " > main 1\n > worker 8\n > worker;work 36000\n", check_named_threads},
    {"many_threads", 0, " > main 1\n > task 2000\n > task;work 10000\n", check_many_threads},
    {"threads_at_exit", 0, " > main 1\n > worker 4\n > worker;work 4000\n > worker;spin *\n",
     check_threads_at_exit},
    {"thread_cancel", 0, NULL, check_thread_cancel},
    {"fork", 0,
     " > main 1\n > main;before 100\n > main;split 1\n > main;both 100\n > main;parent_work 200\n"
     " > main;child_work 300\n",
     check_fork},
    {"fork_exec", 0,
     " > main 2\n > main;parent_work 100\n > main;before_exec 200\n > main;after_exec 300\n",
     check_three_images},
    {"spawn", 0,
     " > main 3\n > main;by_vfork 1\n > main;by_vfork;exec_child 1\n > main;by_spawn 1\n"
     " > main;by_system 1\n > main;child_work 200\n > main;parent_work 50\n",
     check_three_images},
    {"raw_exit", 7, DEATH, check_death},
    {"abort", 128 + SIGABRT, DEATH, check_death},
    {"segv", 128 + SIGSEGV, DEATH, check_death},
    {"stack_overflow", 128 + SIGSEGV, NULL, check_overflow},
    {"sigkill", 128 + SIGKILL, DEATH, check_death},
    {"endless", 128 + SIGTERM, SERVING, check_endless},
    {"ignore_term", 128 + SIGKILL, SERVING, check_endless},
    {"signal_storm", 0,
     " > main 1\n > main;work 500000\n > main;on_alarm *\n > main;on_alarm;count_tick *\n"
     " > main;work;on_alarm *\n > main;work;on_alarm;count_tick *\n",
     check_signal_storm},
    {"coroutines", 0,
     " > main 1\n > main;create 2\n > main;resume 202\n > main;resume;producer 1\n"
     " > main;resume;producer;produce 100\n > main;resume;producer;produce;yield 100\n"
     " > main;resume;consumer 1\n > main;resume;consumer;consume 100\n"
     " > main;resume;consumer;consume;yield 100\n"},
    {"shared_lib", 0,
     " > lib_init 1\n > main 1\n > main;lib_entry 100\n > main;lib_entry;lib_inner 300\n"
     " > main;lib_entry;lib_inner;callback 300\n"},
    {"dlopen_plugins", 0,
     " > main 1\n > main;run_plugin 3\n > main;run_plugin;alpha_run 2\n"
     " > main;run_plugin;alpha_run;alpha_step 110\n > main;run_plugin;beta_run 1\n"
     " > main;run_plugin;beta_run;beta_step 250\n"},
    {"close_fds", 0, " > main 1\n > main;before 20000\n > main;detach 1\n > main;after 30000\n"},
    {"errno"},
    {"own_malloc"},
    {"ctor_dtor"},
    {"same_name", 0,
     " > main 1\n > main;run_left 1\n > main;run_left;step 300\n > main;run_right 1\n"
     " > main;run_right;step 700\n"},
    {"rare_slow", 0,
     " > main 1\n > main;request 10000\n > main;request;fast_path 9999\n"
     " > main;request;slow_path 1\n",
     check_rare_slow},
};

/* At -O2, GCC would merge the probes' many identical functions into one. */
static const Toolchain gcc_plain = {"gcc plain", "gcc -O1", "g++ -O1", .is_binary = true};
static const Toolchain clang_plain = {"clang plain", "clang -O2", "clang++ -O2", .is_binary = true};

static bool is_plain(const Toolchain *toolchain)
{
    return toolchain == &gcc_plain || toolchain == &clang_plain;
}

static void build(const Toolchain *toolchain, const char *arguments)
{
    if (is_plain(toolchain))
        must("%s -pthread %s", strstr(arguments, ".cpp") ? toolchain->cxx : toolchain->cc,
             arguments);
    else
        build_by_launcher(toolchain, arguments);
}

static bool is_clang(const Toolchain *toolchain)
{
    return string_starts_with(toolchain->cc, "clang");
}

static void build_library(const Toolchain *toolchain, const char *folder, const char *name)
{
    build(toolchain, formatted("-fPIC -shared %s/lib%s.c -o lib%s.so", folder, name, name));
}

static void build_probe(const Toolchain *toolchain, const char *name)
{
    const char *path = probe_path(name), *sources = formatted("%s.c*", path);
    if (string_equal(name, "shared_lib")) {
        build_library(toolchain, path, "work");
        sources = formatted("%s/main.c -L. -lwork -Wl,-rpath,'$ORIGIN'", path);
    } else if (string_equal(name, "dlopen_plugins")) {
        build_library(toolchain, path, "alpha");
        build_library(toolchain, path, "beta");
        sources = formatted("%s/main.c", path);
    } else if (string_equal(name, "own_malloc") && is_clang(toolchain)) {
        /* Without this, the probe crashes in a plain build too. */
        sources = formatted("-fno-builtin %s", sources);
    } else if (string_equal(name, "same_name")) {
        sources = formatted("%s/*.c", path);
    } else if (string_equal(name, "exception") || string_equal(name, "cpp_names")) {
        sources = formatted("%s.cpp", path);
    }
    build(toolchain, formatted("%s -o probe", sources));
}

/* The endless probes get their signals once a live analysis shows that they are serving. */
static const char *command_for(const Probe *probe)
{
    if (probe->check != check_endless)
        return "./probe; exit $?";
    return formatted("./probe & until callsight analyze 2>&1 | grep -q tick; do :; done; "
                     "kill $!; %s wait $!",
                     probe->status == 128 + SIGKILL ? "kill -0 $! && kill -9 $!;" : "");
}

/* These run until they are stopped, so each probe's check says what their counts must be. */
#define FUNCTIONS_WITHOUT_END "spin tick runaway"

/* No hook that is added after inlining can see an inlined function, or a call that is dropped
 * because it does nothing. Those must have no calls. Clang also names lambdas in its own way. */
static const char *expected_counts(const Toolchain *toolchain, const char *name)
{
    const char *path = probe_path(formatted("%s.expect", name));
    /* A plain build turns recursion into loops. */
    if (toolchain == &clang_plain && string_equal(name, "inline_tail"))
        return must("grep -v '_inline ' %s | sed 's/^tail_loop .*/tail_loop 1/'", path);
    if (toolchain == &clang_plain && string_equal(name, "recursion"))
        return must("sed 's/^descend .*/descend 1/; s/^fib .*/fib 10946/' %s", path);
    /* The linker copies this function out of the C library. */
    if (is_plain(toolchain) && string_equal(name, "ctor_dtor"))
        return must("cat %s; echo atexit 1", path);
    if (toolchain->is_binary && string_equal(name, "inline_tail"))
        return must("grep -v '_inline ' %s", path);
    if (toolchain->is_binary && string_equal(name, "own_malloc"))
        return must("grep -v '^free ' %s", path);
    /* GCC moves the call of a pure function out of its loop, as it does in a plain build. */
    if (toolchain == &gcc_binary && string_equal(name, "cpp_names"))
        return must("sed 's/get() const 110/get() const 1/' %s", path);
    if (is_clang(toolchain) && string_equal(name, "cpp_names"))
        return must("sed 's/{lambda(int)#1}/$_0/; s/{lambda(int)#2}/$_1/' %s", path);
    return read_file(path);
}

/* `mode` may be followed by more settings. */
static const Profile *check_counts(const Toolchain *toolchain, const Probe *probe, const char *mode)
{
    Outcome outcome = run_traced(formatted("TRACE_MODE=%s", mode), command_for(probe));
    cr_assert_str_eq(outcome.out, "ok\n", "%s: %s", mode, outcome.err);
    cr_assert_eq(outcome.status, probe->status, "%s: status %d", mode, outcome.status);
    assert_lacks(outcome.err, "callsight");
    const Profile *profile = load_profile();
    cr_assert_str_eq(hook_kinds_name(profile->info.hooks),
                     toolchain->is_binary ? "binary" : "source");
    assert_counts(profile, expected_counts(toolchain, probe->name), FUNCTIONS_WITHOUT_END);
    return profile;
}

static void check_probe(const Toolchain *toolchain, const Probe *probe, const char *mode)
{
    const Profile *profile = check_counts(toolchain, probe, mode);
    if (probe->paths && !string_equal(mode, "summary"))
        assert_paths(profile, probe->paths);
    if (probe->check)
        probe->check(profile);
}

static const Probe *probe_named(const char *name)
{
    const Probe *probe = probes;
    while (!string_equal(probe->name, name))
        probe++;
    return probe;
}

static const Profile *run_plain(const Toolchain *toolchain, const Probe *probe, const char *options)
{
    const char *run = formatted("callsight run --out /dev/null %s -- ./probe", options);
    bool is_endless = probe->check == check_endless;
    Outcome outcome =
        is_endless ? shell("rm -rf traces; %s & until callsight analyze 2>&1 | grep -q tick; do :; "
                           "done; kill -9 $(pgrep -P $(pgrep -d, -P $!),$! -x probe); wait $!",
                           run)
                   : shell("ulimit -c 0; %s", run);
    cr_assert_str_eq(outcome.out, "ok\n", "%s: %s", options, outcome.err);
    cr_assert_eq(outcome.status, is_endless ? 128 + SIGKILL : probe->status, "%s", outcome.err);
    const Profile *profile = load_profile();
    cr_assert_str_eq(hook_kinds_name(profile->info.hooks), "patched");
    assert_counts(profile, expected_counts(toolchain, probe->name), FUNCTIONS_WITHOUT_END);
    return profile;
}

static void test_plain_probe(const Toolchain *toolchain, const char *name)
{
#ifndef __x86_64__
    cr_skip_test("only x86-64 programs are patched");
#endif
    const Probe *probe = probe_named(name);
    build_probe(toolchain, name);
    run_plain(toolchain, probe, "");
    if (toolchain == &clang_plain)
        run_plain(toolchain, probe, "--memory --args '*'");
    const Profile *profile = run_plain(toolchain, probe, "--overhead off --no-samples --no-waits");
    /* GCC packs functions so tightly at -O1 that some have room for a counter alone. */
    ARRAY_EACH(function, &profile->functions)
        if (function->timing == TIMING_COUNTED && toolchain == &gcc_plain)
            return;
    if (probe->paths)
        assert_paths(profile, probe->paths);
}

/* The modes share all but the last step, so one kind of hook of each compiler tries them all. */
static void test_probe(const Toolchain *toolchain, const char *name)
{
    const Probe *probe = probe_named(name);
    build_probe(toolchain, name);
    check_probe(toolchain, probe, "events");
    if (toolchain == &gcc_source || toolchain == &clang_binary)
        check_probe(toolchain, probe, "tree");
    if (toolchain == &gcc_binary)
        check_probe(toolchain, probe, "summary");
    if (toolchain == &gcc_binary || toolchain == &clang_source)
        check_probe(toolchain, probe, "events TRACE_MEMORY=1");
    for (int seed = 1; seed <= search_length(); seed++)
        check_counts(toolchain, probe,
                     formatted("%s %s", seed % 2 ? "events" : "tree", random_change_overs(seed)));
}

#define NAMED_PROBE(test, name)                                                                    \
    TEST_EACH_TOOLCHAIN(probes, test, test_probe, name)                                            \
    Test(probes, test##_gcc_plain)                                                                 \
    {                                                                                              \
        test_plain_probe(&gcc_plain, name);                                                        \
    }                                                                                              \
    Test(probes, test##_clang_plain)                                                               \
    {                                                                                              \
        test_plain_probe(&clang_plain, name);                                                      \
    }
#define PROBE(name) NAMED_PROBE(name, #name)

PROBE(abort)
PROBE(basic)
PROBE(close_fds)
PROBE(coroutines)
PROBE(cpp_names)
PROBE(ctor_dtor)
PROBE(deep_recursion)
PROBE(dlopen_plugins)
PROBE(endless)
NAMED_PROBE(keeps_errno, "errno")
PROBE(exception)
PROBE(fork)
PROBE(fork_exec)
PROBE(ignore_term)
PROBE(inline_tail)
PROBE(longjmp)
PROBE(many_threads)
PROBE(named_threads)
PROBE(own_malloc)
PROBE(rare_slow)
PROBE(raw_exit)
PROBE(recursion)
PROBE(same_name)
PROBE(segv)
PROBE(shared_lib)
PROBE(sigkill)
PROBE(signal_storm)
PROBE(spawn)
PROBE(stack_overflow)
PROBE(thread_cancel)
PROBE(threads_at_exit)
