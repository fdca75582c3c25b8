/* A child that crashes is told from one that its parent kills. */
#include "tests/support/support.h"

SANDBOX_SUITE(crashed_child);

#define GATE "callsight diff base.json new.json --key calls --fail-over 10"

Test(crashed_child, fails_the_gate_though_both_runs_kill_a_helper)
{
    must("callsight cc gcc -O1 %s -o app", repository_path("tests/cli/run_programs/helpers.c"));
    for (const char *manner = "ipw"; *manner; manner++) {
        must("rm -f crash; callsight run --format json ./app %c >base.json", *manner);
        must("cp base.json new.json && " GATE);
        must("touch crash; callsight run --format json ./app %c >new.json", *manner);
        Outcome outcome = shell(GATE);
        cr_assert_eq(outcome.status, 2, "%c", *manner);
        assert_contains(outcome.err, "app was killed by SIGABRT");
    }
}

/* A shell tells nobody how its children ended. */
Test(crashed_child, fails_the_gate_under_a_script_that_kills_others)
{
    write_file("a.c", "#include <signal.h>\n#include <stdlib.h>\n"
                      "int main(int n, char **v) { return raise(atoi(v[1])); }\n");
    write_file("script", "ulimit -c 0; for signal; do ./a.out $signal; done; exit 0\n");
    must("callsight cc gcc a.c && callsight run --format json --exe a.out sh script 0 9 0 "
         ">base.json");
    must("callsight run --format json --exe a.out sh script 0 9 9 0 >new.json && "
         "callsight diff base.json new.json --key calls --fail-over 50");
    must("callsight run --format json --exe a.out sh script 0 9 11 >new.json");
    Outcome outcome = shell(GATE);
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "2 later processes were killed or failed");
}
