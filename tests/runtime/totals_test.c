/* Summary and tree modes store few sums, and the reader derives the rest. What it derives must be
 * what events mode counts one by one. */
#include "tests/runtime/tracing_support.h"

#include <inttypes.h>

SANDBOX_SUITE(totals);

static const char program[] =
    "#include \"program.h\"\n"
    "static ucontext_t scheduler, coroutine; static jmp_buf landing; static char stack[65536];\n"
    "KEPT void leaf(void) { EFFECT(); }\n"
    "KEPT void dive(int depth) { leaf(); if (depth) dive(depth - 1); EFFECT(); }\n"
    "KEPT void jump(void) { leaf(); longjmp(landing, 1); }\n"
    "KEPT void yield(void) { swapcontext(&coroutine, &scheduler); EFFECT(); }\n"
    "KEPT void body(void) { for (;;) { leaf(); yield(); } }\n"
    "KEPT void die(void) { leaf(); verdict(1); _exit(0); }\n"
    "int main(void) {\n"
    "    for (int i = 0; i < 5000; i++) dive(3);\n"
    "    if (!setjmp(landing)) jump();\n"
    "    context_create(&coroutine, body, stack, sizeof stack, NULL);\n"
    "    for (int i = 0; i < 3; i++) { swapcontext(&scheduler, &coroutine); leaf(); }\n"
    "    die(); }\n";

static void assert_calls(const Profile *profile, const char *name, uint64_t calls,
                         uint64_t unfinished)
{
    const FunctionStats *stats = stats_of(profile, name);
    cr_assert(stats->calls == calls && stats->unfinished == unfinished,
              "%s: %" PRIu64 " calls, %" PRIu64 " unfinished", name, stats->calls,
              stats->unfinished);
    /* The count of a busy function's last call may be lost at a crash. */
    if (calls < 100)
        cr_assert_eq(stats->timed_calls, calls - unfinished, "the percentiles of %s", name);
}

Test(totals, abandoned_suspended_and_open_calls_are_unfinished)
{
    const char *settings[] = {"TRACE_MODE=events", "TRACE_MODE=summary", "TRACE_MODE=tree",
                              "TRACE_MODE=tree TRACE_MAX_PATHS=3"};
    write_file("mixed.c", program);
    build_traced(&gcc_source, formatted("-I%s mixed.c -o mixed", program_path("")));
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const Profile *profile = trace_ok(settings[i], "./mixed");
        assert_calls(profile, "leaf", 20008, 0);
        assert_calls(profile, "dive", 20000, 0);
        assert_calls(profile, "jump", 1, 1);
        assert_calls(profile, "yield", 3, 1);
        assert_calls(profile, "body", 1, 1);
        assert_calls(profile, "die", 1, 1);
        assert_calls(profile, "main", 1, 1);
        if (!strstr(settings[i], "TRACE_MAX_PATHS"))
            cr_assert_eq(stats_of(profile, "dive")->child_calls, 35000);
    }
}
