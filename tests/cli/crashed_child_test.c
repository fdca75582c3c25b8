/* A child that crashes is told from one that its parent kills. */
#include "engine/base/array.h"
#include "tests/support/support.h"

SANDBOX_SUITE(crashed_child);

#define GATE "callsight diff base.json new.json --key calls --fail-over 10"
/* Whether a wait is a call depends on whether it slept. */
#define ON_MAIN "--key calls --fail-over 10 --filter '^main$'"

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

static void build_app_and_plain_helper(void)
{
    write_file("app.c", "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/wait.h>\n"
                        "#include <unistd.h>\n"
                        "int main(int n, char **v) {\n"
                        "    if (*v[1] == 's') system(v[2]);\n"
                        "    else if (*v[1] == 'p') pclose(popen(v[2], \"r\"));\n"
                        "    else if (fork()) wait(NULL);\n"
                        "    else execv(v[2], v + 2);\n"
                        "}\n");
    write_file("helper.c", "#include <signal.h>\n#include <stdlib.h>\n#include <time.h>\n"
                           "int main(int n, char **v) {\n"
                           "    while (clock() < atoi(v[1]) * 1000)\n"
                           "        for (volatile int i = 0; i < 99999; i++);\n"
                           "    return n > 3 ? system(v[3]) != 0 : raise(atoi(v[2]));\n"
                           "}\n");
    must("callsight cc gcc -w app.c -o app && gcc helper.c -o helper");
}

static void record(const char *report, const char *command)
{
    shell("ulimit -c 0; callsight run --format json --exe app %s >%s.json", command, report);
}

static void assert_refused(const char *command, const char *why)
{
    record("new", command);
    cr_assert(has_notice(analyze_json(""), why), "%s", command);
    Outcome outcome = shell(GATE);
    cr_assert_eq(outcome.status, 2, "%s", command);
    assert_contains(outcome.err, why);
}

Test(crashed_child, a_process_that_only_samples_saw_decides_nothing)
{
    build_app_and_plain_helper();
    record("base", "./app fork ./helper 0 0");
    const char *const healthy[] = {"./app fork ./helper 60 0",
                                   "./helper 60 0 './app fork ./helper 0 0'"};
    for (size_t i = 0; i < COUNT_OF(healthy); i++) {
        record("new", healthy[i]);
        must("callsight diff base.json new.json " ON_MAIN
             " && callsight diff new.json base.json " ON_MAIN);
    }
    record("new", "sh -c './app fork ./helper 0 0; exit 3'");
    assert_contains(shell(GATE).err, "exited with status 3");
}

Test(crashed_child, fails_the_gate_however_short_it_was)
{
    build_app_and_plain_helper();
    record("base", "./app fork ./helper 0 0");
    assert_refused("./app fork ./helper 0 11", "was killed by SIGSEGV");
    assert_refused("./app fork ./helper 60 11", "was killed by SIGSEGV");
    assert_refused("./app system 'exec ./helper 0 6'", "was killed by SIGABRT");
    assert_refused("./app system './helper 0 11; exit $?'", "status 139");
    assert_refused("./app popen './helper 0 8; exit $?'", "SIGFPE");
}

Test(crashed_child, a_status_of_a_healthy_command_is_no_crash)
{
    build_app_and_plain_helper();
    record("base", "./app system true");
    const char *const healthy[] = {"./app system 'exit 11'", "./app system 'exit 141'",
                                   "./app popen 'exec ./helper 0 15'",
                                   "./app fork /bin/sh -c 'exit 139'"};
    for (size_t i = 0; i < COUNT_OF(healthy); i++) {
        record("new", healthy[i]);
        must("callsight diff base.json new.json " ON_MAIN);
    }
    record("base", "./app system 'exit 139'");
    assert_contains(must("cp base.json new.json && " GATE " 2>&1"), "in both reports");
}
