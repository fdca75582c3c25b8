/* Other machines, under qemu-user: recorded there, and read here with the native counts. */
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(cross);

static const char *build_for(const char *triple, const char *machine, const char *source)
{
    return formatted("%s ./program",
                     build_for_machine(triple, machine, formatted("%s -o program", source)));
}

/* Left out: fork_exec and spawn, since qemu-user cannot exec a foreign program, and the programs
 * with fast timers or thousands of threads, which take it too long. */
static void test_machine(const char *triple, const char *machine)
{
    const char *probes[] = {"basic", "inline_tail", "named_threads",
                            "fork",  "ctor_dtor",   "sigkill"};
    const char *programs[] = {"jumps.c", "signal_stacks.c", "local_coroutines.c"};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const char *command = build_for(triple, machine, probe_path(formatted("%s.c", probes[i])));
        Outcome outcome = run_traced(i % 2 ? "TRACE_MODE=summary" : "", command);
        cr_assert_str_eq(outcome.out, "ok\n", "%s: %s", probes[i], outcome.err);
        assert_counts(load_profile(), read_file(probe_path(formatted("%s.expect", probes[i]))), "");
    }
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const char *source = program_path(programs[i]);
        const char *command = build_for(triple, machine, source);
        assert_paths(trace_ok(i % 2 ? "TRACE_MODE=tree" : "", command), read_file(source));
    }
}

Test(cross, aarch64)
{
    test_machine("aarch64-linux-gnu", "aarch64");
}

Test(cross, armv7)
{
    test_machine("arm-linux-gnueabihf", "arm");
}

Test(cross, powerpc)
{
    test_machine("powerpc-linux-gnu", "ppc");
}

Test(cross, s390x)
{
    test_machine("s390x-linux-gnu", "s390x");
}
