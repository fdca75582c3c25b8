/* Where hooks may have caused a crash, the report says so. */
#include "tests/support/support.h"

SANDBOX_SUITE(hazards);

static const char *report_of(const char *program, const char *argument, int status)
{
    Outcome outcome =
        shell("ulimit -c 0; ulimit -s 2048; callsight run ./%s %s", program, argument);
    cr_assert_eq(outcome.status, status, "%s %s: %s", program, argument, outcome.err);
    return outcome.out;
}

Test(hazards, a_recursion_that_was_a_loop_and_a_forbidden_call_are_explained)
{
    write_file("a.c",
               "#include <signal.h>\n#include <stdlib.h>\n"
               "__attribute__((noinline)) long sum(long n) { return n ? n + sum(n - 1) : 0; }\n"
               "int main(int n, char **v) { long a = atol(v[1]);\n"
               "    return sum(a) == 1 || (a < 32 && raise(a)); }\n");
    must("gcc -O2 a.c -o plain && callsight cc gcc -O2 a.c -o app");
    assert_contains(report_of("app", "1000000", 139), "its stack may have overflowed");
    assert_lacks(report_of("plain", "1000000", 0), "overflowed");
    assert_lacks(report_of("app", "11", 139), "overflowed");
    assert_contains(report_of("app", "31", 159), "its seccomp filter");
}
