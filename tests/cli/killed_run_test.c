/* What callsight had not yet stored when it was killed does not turn sleep into CPU time. */
#include "tests/support/support.h"

SANDBOX_SUITE(killed_run);

#define KILLED "callsight was killed"

Test(killed_run, sleep_stays_blocked_time_and_the_report_says_what_is_missing)
{
    write_file("app.c", "#include <sys/stat.h>\n#include <unistd.h>\n"
                        "void nap(void) { usleep(2000); }\n"
                        "int main(int n, char **v) {\n"
                        "    mkdir(\"started\", 0700);\n"
                        "    while (access(\"go\", F_OK)) usleep(2000);\n"
                        "    for (int i = 0; i < 50; i++) nap();\n"
                        "    mkdir(\"slept\", 0700);\n"
                        "    return n > 1 ? 0 : sleep(60);\n"
                        "}\n");
    must("callsight cc gcc app.c -o app");
    must("callsight run ./app >/dev/null 2>&1 & echo $! >pid");
    wait_until("test -d started");
    must("kill -STOP $(cat pid) && touch go");
    wait_until("test -d slept");
    cr_expect(!has_notice(analyze_json(""), KILLED));
    must("kill -KILL $(cat pid)");
    wait_until("callsight analyze | grep '" KILLED "' | grep -q %s",
               shell("ls traces/*.switches").status == 0 ? "switches" : "samples");
    const cJSON *report = analyze_json("");
    cr_assert(cJSON_IsTrue(json_member(report, "truncated")));
    if (shell("ls traces/*.switches").status == 0) {
        double waited_ms = row_number(report, "nap", "incl_blocked_ms") +
                           row_number(report, "nap", "incl_preempted_ms");
        cr_assert_geq(waited_ms, 90);
        cr_assert_leq(waited_ms, row_number(report, "nap", "incl_ms"));
    }
    must("callsight run --dir whole ./app ends");
    cr_assert(!has_notice(analyze_json("whole"), KILLED));
}
