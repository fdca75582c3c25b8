/* `callsight diff` on reports with known figures. */
#include "engine/base/text.h"
#include "tests/support/support.h"

SANDBOX_SUITE(diff);

static const char *row(const char *function, const char *location, int calls, double ms)
{
    return formatted("{\"function\": \"%s\", \"location\": \"%s\", \"calls\": %d, "
                     "\"self_ms\": %g, \"incl_ms\": %g}",
                     function, location, calls, ms, ms);
}

static void write_report(const char *path, const char *members, const char *rows)
{
    write_file(path, formatted("{%s \"rows\": [%s]}", members, rows));
}

/* Seven runs, in which `hot` takes `hot_ms` plus a multiple of `step`. */
static void write_repeated(const char *path, double hot_ms, double step, double tiny_ms)
{
    const char *runs = "";
    for (int run = 0; run < 7; run++)
        runs = formatted("%s%s{\"rows\": [%s, %s]}", runs, run ? "," : "",
                         row("hot", "a.c:1", 10, hot_ms + step * run),
                         row("tiny", "a.c:9", 10, tiny_ms));
    write_report(path, formatted("\"runs\": [%s],", runs), "");
}

static const cJSON *diff_json(void)
{
    return parse_json(must("callsight diff base.json new.json --format json"));
}

static const char *cause_in(const cJSON *diff, const char *function)
{
    return string_in(find_row(diff, function), "cause");
}

Test(diff, single_runs_compare_plainly)
{
    write_report("base.json", "", row("f", "a.c:1", 10, 1.0));
    write_report("new.json", "", row("f", "a.c:1", 10, 1.1));
    Outcome failed = shell("callsight diff base.json new.json --fail-over 9");
    cr_assert_eq(failed.status, 1);
    assert_contains(failed.out, "REGRESSION: slower per call");
    assert_contains(failed.out, "--repeat");
    must("callsight diff base.json new.json --fail-over 10");
    must("callsight diff base.json new.json --fail-over 9 --threshold 0.2");
    must("callsight diff base.json new.json --fail-over 9 --key calls");
    must("callsight diff new.json base.json --fail-over 0");
    must("callsight diff base.json new.json");
}

Test(diff, says_within_noise_of_what_two_runs_of_one_program_show)
{
    write_report("base.json", "",
                 formatted("%s,%s,%s,%s,%s", row("drifts", "a.c:1", 10, 100),
                           row("slow", "a.c:2", 10, 100), row("small", "a.c:3", 10, 0.5),
                           row("tiny", "a.c:4", 1, 0.001), row("busy", "a.c:5", 10, 0.001)));
    write_report("new.json", "",
                 formatted("%s,%s,%s,%s,%s", row("drifts", "a.c:1", 10, 85),
                           row("slow", "a.c:2", 10, 140), row("small", "a.c:3", 10, 1),
                           row("tiny", "a.c:4", 1, 0.02), row("busy", "a.c:5", 20, 0.002)));
    const cJSON *diff = diff_json();
    cr_assert_str_eq(cause_in(diff, "drifts"), "within noise");
    cr_assert_str_eq(cause_in(diff, "small"), "within noise");
    cr_assert_str_eq(cause_in(diff, "tiny"), "within noise");
    cr_assert_str_eq(cause_in(diff, "slow"), "slower per call");
    cr_assert_str_eq(cause_in(diff, "busy"), "called more");

    write_repeated("base.json", 100, 0.1, 1);
    write_repeated("new.json", 90, 0.1, 1);
    cr_assert_str_eq(cause_in(diff_json(), "hot"), "faster per call");
    write_repeated("new.json", 70, 20, 1);
    cr_assert_str_eq(cause_in(diff_json(), "hot"), "within noise");
}

static const char *library_row(const char *name, int calls, double ms)
{
    return formatted("{\"kind\": \"library\", %s", row(name, "libc.so.6", calls, ms) + 1);
}

/* Whether such a call waits, and so is seen, is a matter of chance. */
Test(diff, a_few_more_waits_in_a_library_are_noise)
{
    const char *work = row("work", "a.c:1", 10, 100);
    write_report("base.json", "", formatted("%s,%s", work, library_row("pthread_join", 5, 0.19)));
    write_report("new.json", "",
                 formatted("%s,%s,%s,%s", work, library_row("pthread_join", 8, 0.27),
                           library_row("fread", 1, 0.06), library_row("fsync", 1, 40)));
    const cJSON *diff = diff_json();
    cr_assert_str_eq(cause_in(diff, "pthread_join"), "within noise");
    cr_assert_str_eq(cause_in(diff, "fread"), "within noise");
    cr_assert_str_eq(cause_in(diff, "fsync"), "new");
    must("callsight diff base.json new.json --key calls --fail-over 0");
}

static void write_report_of_stacks(const char *name, const char *stacks)
{
    write_file("stacks", stacks);
    must("callsight import stacks --unit ms --out %1$s && callsight analyze %1$s --format json "
         "--out "
         "%1$s.json",
         name);
}

Test(diff, draws_a_flame_graph_of_the_paths_that_changed)
{
    write_report_of_stacks("base", "main;load;copy 9000\nmain;save;copy 9000\nmain;old 5000\n"
                                   "main;same 7000\n");
    write_report_of_stacks("new", "main;load;copy 9000\nmain;save;copy 30000\nmain;same 7010\n"
                                  "main;<b> 6000\n");
    must("callsight diff base.json new.json --format svg >diff.svg");
    cr_assert_str_eq(
        must("grep -o '>[^<>]*</text></g>' diff.svg | tr -d '>' | cut -d'<' -f1 | xargs"),
        "all main save + copy load copy same + &#60;b&#62; - old\n");

    write_report("base.json", "", row("f", "a.c:1", 10, 1.0));
    write_report("new.json", "\"paths\": {\"functions\": [\"f\"], \"self_ms\": [[2, 0, 1, 1]]},",
                 row("f", "a.c:1", 10, 1.0));
    Outcome refused = shell("callsight diff new.json base.json --format svg");
    cr_assert(refused.status == 2 && !*refused.out);
    assert_contains(refused.err, "new.json has no call paths");
}

Test(diff, tells_called_more_from_slower)
{
    write_report("base.json", "",
                 formatted("%s,%s,%s,%s", row("busy", "a.c:1", 10, 1), row("slow", "a.c:2", 10, 1),
                           row("both", "a.c:3", 10, 1), row("old", "a.c:4", 1, 1)));
    write_report("new.json", "",
                 formatted("%s,%s,%s,%s", row("busy", "a.c:1", 20, 2), row("slow", "a.c:2", 10, 2),
                           row("both", "a.c:3", 20, 4), row("young", "a.c:4", 1, 1)));
    const cJSON *diff = diff_json();
    cr_assert_str_eq(cause_in(diff, "busy"), "called more");
    cr_assert_str_eq(cause_in(diff, "slow"), "slower per call");
    cr_assert_str_eq(cause_in(diff, "both"), "called more and slower");
    cr_assert_str_eq(cause_in(diff, "old"), "gone");
    cr_assert_str_eq(cause_in(diff, "young"), "new");
    cr_assert_eq(row_number(diff, "both", "percent"), 300);
}

Test(diff, zones_tell_busier_from_slower)
{
    const char *zone = "{\"function\": \"%s\", \"calls\": 1, \"self_ms\": %d, \"incl_ms\": %d, "
                       "\"value_sum\": %d, \"ns_per_unit\": %d}";
    const char *before = formatted(zone, "decode", 1, 1, 1000, 1000);
    write_report("base.json", "", before);
    write_report("new.json", "", formatted(zone, "decode", 2, 2, 2000, 1000));
    cr_assert_str_eq(cause_in(diff_json(), "decode"), "more work");
    must("callsight diff base.json new.json --key ns_per_unit --fail-over 1");
    write_report("new.json", "", formatted(zone, "decode", 2, 2, 1000, 2000));
    cr_assert_str_eq(cause_in(diff_json(), "decode"), "slower per unit");
    assert_contains(must("callsight diff base.json new.json"), "1.00 us to 2.00 us (+100.0%)");
}

Test(diff, follows_namesakes_whose_lines_and_files_moved)
{
    write_report("base.json", "",
                 formatted("%s,%s,%s,%s,%s", row("f", "a.c:10", 1, 1), row("f", "a.c:20", 1, 2),
                           row("f", "/old/b.c:5", 1, 3), row("f", "/old/c.c:5", 1, 4),
                           row("g", "a.c:30", 1, 5)));
    write_report("new.json", "",
                 formatted("%s,%s,%s,%s,%s", row("f", "/new/c.c:2", 1, 4), row("f", "a.c:30", 1, 2),
                           row("f", "a.c:20", 1, 1), row("f", "/new/b.c:9", 1, 3),
                           row("g", "d.c:1", 1, 5)));
    const cJSON *rows = json_member(diff_json(), "rows");
    cr_assert_eq(cJSON_GetArraySize(rows), 5);
    for (const cJSON *each = rows->child; each; each = each->next)
        cr_assert_eq(number_in(each, "delta"), 0);
}

Test(diff, a_new_function_fails_only_with_the_total)
{
    write_report("base.json", "", row("f", "a.c:1", 1, 10));
    write_report("new.json", "",
                 formatted("%s,%s", row("f", "a.c:1", 1, 5), row("part", "a.c:9", 1, 5)));
    must("callsight diff base.json new.json --fail-over 10");
    write_report("new.json", "",
                 formatted("%s,%s", row("f", "a.c:1", 1, 10), row("extra", "a.c:9", 1, 5)));
    cr_assert_eq(shell("callsight diff base.json new.json --fail-over 10").status, 1);
}

Test(diff, repeated_runs_fail_only_beyond_the_noise)
{
    write_repeated("base.json", 100, 0.1, 0.1);
    write_repeated("new.json", 100, 0.2, 0.5);
    const char *passed = must("callsight diff base.json new.json --fail-over 10");
    assert_contains(passed, "PASS");
    assert_lacks(passed, "--repeat");
    write_repeated("new.json", 85, 20, 0.1);
    assert_contains(must("callsight diff base.json new.json --fail-over 10"), "inconclusive");
    write_repeated("base.json", 100, 0, 0.1);
    write_repeated("new.json", 127, 1, 0.1);
    Outcome failed = shell("callsight diff base.json new.json --fail-over 10");
    cr_assert_eq(failed.status, 1);
    assert_contains(failed.out, "+30.0%  +28.0% to +32.0%");
}

Test(diff, gates_on_the_runs_of_a_real_program)
{
    write_file("app.c", "#include <unistd.h>\n"
                        "void step(void) { usleep(2000); }\n"
                        "int main(void) { for (int i = 0; i < STEPS; i++) step(); }\n");
    const char *record = "callsight run --repeat 4 --format json --top 1 --out";
    must("callsight cc gcc -g -DSTEPS=4 app.c -o app && %s base.json -- ./app", record);
    must("sed -i '1s/^/\\n\\n/' app.c");
    must("callsight cc gcc -g -DSTEPS=6 app.c -o app && %s new.json -- ./app", record);
    Outcome outcome =
        shell("callsight diff base.json new.json --key calls --fail-over 10 --format json");
    cr_assert_eq(outcome.status, 1);
    cr_assert_str_empty(outcome.err);
    const cJSON *diff = parse_json(outcome.out);
    cr_assert_eq(number_in(diff, "new_runs"), 4);
    cr_assert_eq(row_number(diff, "step", "low_percent"), 50);
    cr_assert_eq(row_number(diff, "main", "percent"), 0);
    cr_assert_str_eq(cause_in(diff, "step"), "called more");
}

/* `render` calls nothing that has hooks, so all of its inclusive time is its own to the gate. */
static void check_gate_on_a_library(const char *options)
{
    must("callsight run %s --format json --out new.json -- ./app", options);
    const cJSON *report = parse_json(read_file("new.json"));
    double incl_ms = row_number(report, "render", "incl_ms");
    cr_assert_lt(row_number(report, "render", "self_ms"), incl_ms, "%s", options);
    Outcome gate = shell("callsight diff base.json new.json --fail-over 10 --format json");
    const cJSON *render = find_row(parse_json(gate.out), "render");
    const cJSON *side = cJSON_GetObjectItem(render, "new");
    cr_assert_float_eq(number_in(side, "value"), incl_ms, 0.01, "%s: %s", options, gate.out);
    cr_assert_null(cJSON_GetObjectItem(side, "error"), "%s", options);
    cr_assert_str_eq(string_in(render, "verdict"), "regression");
    cr_assert_eq(gate.status, 1);
    assert_lacks(gate.err, "older report");
}

Test(diff, the_gate_charges_libraries_and_waits_to_their_caller)
{
    write_file("app.c", "#include <string.h>\n#include <time.h>\n#include <unistd.h>\n"
                        "char page[1 << 20];\n"
                        "void render(int naps) {\n"
                        "    while (clock() < CLOCKS_PER_SEC / 8) memset(page, 1, sizeof page);\n"
                        "    if (naps) usleep(20000);\n"
                        "}\n"
                        "int main(void) { render(access(\"awake\", F_OK)); }\n");
    must("callsight cc gcc -g -fno-builtin app.c -o app");
    write_report("base.json", "", row("render", "app.c:5", 1, 80));
    check_gate_on_a_library("");
    check_gate_on_a_library("--no-samples");
    check_gate_on_a_library("--mode tree");
    write_file("awake", "");
    check_gate_on_a_library("--mode summary --overhead off");
}

/* Seven runs, in which samples give nearly all of `render` to a library that others call too. */
static void write_sampled_runs(const char *path, double render_ms)
{
    const char *runs = "";
    for (int run = 0; run < 7; run++)
        runs = formatted("%s%s{\"rows\": [{\"with_unhooked\": {\"self_ms\": %g}, "
                         "\"self_error_ms\": 0.6, %s, {\"self_error_ms\": 4, %s]}",
                         runs, run ? "," : "", render_ms + run / 100.0,
                         row("render", "a.c:1", 1, 0.5 + run % 3) + 1,
                         library_row("memcpy", 0, 35 + render_ms + run * run % 5 * 4) + 1);
    write_report(path, formatted("\"runs\": [%s],", runs), "");
}

Test(diff, the_gate_is_not_left_in_doubt_by_samples_in_a_library)
{
    write_sampled_runs("base.json", 15);
    write_sampled_runs("new.json", 19.5);
    assert_contains(must("callsight diff base.json base.json --fail-over 10"), "PASS");
    Outcome failed = shell("callsight diff base.json new.json --fail-over 10");
    cr_assert_eq(failed.status, 1);
    assert_contains(failed.out, "By self_ms, with the libraries and waits");
    assert_contains(failed.out, "FAIL: 1 function grew");
    assert_lacks(failed.out, "inconclusive");
    cr_assert_eq(row_number(diff_json(), "render", "delta"), 0);
}

Test(diff, the_gate_ends_with_its_failure_and_says_what_blurs_the_rest)
{
    for (int side = 0; side < 2; side++) {
        const char *runs = "";
        for (int run = 0; run < 7; run++) {
            int queued_ms = run * run * 3;
            runs =
                formatted("%s%s{\"rows\": [{\"preempted_ms\": %d, %s, %s, %s]}", runs,
                          run ? "," : "", queued_ms, row("blurred", "a.c:1", 1, 20 + queued_ms) + 1,
                          row("slower", "a.c:5", 1, 10 + 10 * side),
                          library_row(side ? "getenv" : "atoi", 1, 0.01));
        }
        write_report(side ? "new.json" : "base.json", formatted("\"runs\": [%s],", runs), "");
    }
    const char *out = shell("callsight diff base.json new.json --fail-over 10").out;
    cr_assert(string_ends_with(out, "`--key cpu_ms` leaves out.\n"
                                    "FAIL: 1 function grew by more than 10%.\n"),
              "%s", out);
    assert_lacks(out, "getenv");
}

Test(diff, bad_files_and_keys_exit_2)
{
    write_report("base.json", "", row("f", "a.c:1", 1, 1));
    const char *bad[] = {"",
                         "[]",
                         "{\"rows\": []}",
                         "{\"rows\": [1]}",
                         "{\"rows\": [{\"function\": \"f\", \"self_ms\": 1}]} junk",
                         "{\"rows\": [{\"function\": \"f\", \"self_ms\": -1}]}",
                         "{\"rows\": [{\"function\": \"f\", \"self_ms\": 1e999}]}",
                         "{\"rows\": [{\"function\": \"f\", \"self_ms\": \"9\"}]}",
                         "{\"rows\": [], \"runs\": [3]}"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        write_file("new.json", bad[i]);
        Outcome outcome = shell("callsight diff base.json new.json");
        cr_assert_eq(outcome.status, 2, "%s", bad[i]);
        assert_contains(outcome.err, "new.json");
    }
    write_file("new.json", "{\n\"rows\": [\n,]}");
    assert_contains(shell("callsight diff base.json new.json").err, "line 3 is not valid JSON");
    cr_assert_eq(shell("callsight diff base.json absent.json").status, 2);
    cr_assert_eq(shell("callsight diff base.json .").status, 2);
    cr_assert_eq(shell("callsight diff base.json base.json --key function").status, 2);
    Outcome typo = shell("callsight diff base.json base.json --key slef_ms");
    cr_assert_eq(typo.status, 2);
    assert_contains(typo.err, "did you mean self_ms?");
}

Test(diff, refuses_to_mix_exact_and_sampled)
{
    write_report("base.json", "", row("f", "a.c:1", 1, 1));
    write_report("new.json", "\"sampled\": true,", "{\"function\": \"f\", \"self_ms\": 1}");
    Outcome outcome = shell("callsight diff base.json new.json");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "new.json is sampled");
    assert_contains(must("callsight diff new.json new.json"), "sampled");
}

Test(diff, warns_of_cut_reports)
{
    write_report("base.json", "\"functions\": 4,", row("f", "a.c:1", 1, 1));
    write_report("new.json", "\"rows_omitted\": 0, \"truncated\": true,", row("f", "a.c:1", 1, 1));
    Outcome outcome = shell("callsight diff base.json new.json");
    assert_contains(outcome.err, "base.json was cut by --top and lacks 3");
    assert_contains(outcome.err, "new.json was cut by a bound");
}

static const char *processes(const char *main_ending, const char *helper_ending)
{
    return formatted("\"processes\": [{\"pid\": 1, \"ending\": \"%s\"}, "
                     "{\"pid\": 2, \"ending\": \"%s\"}],",
                     main_ending, helper_ending);
}

Test(diff, the_gate_refuses_stored_runs_that_are_not_whole)
{
    const char *rows = row("f", "a.c:1", 1, 1), *fine = "exited with status 0";
    const char *runs = formatted("\"runs\": [{\"rows\": [%s]}, {%%s \"rows\": [%s]}],", rows, rows);
    const char *const faults[] = {"\"truncated\": true,",
                                  processes("was killed by SIGKILL", fine),
                                  processes("was killed, crashed or called _exit", fine),
                                  processes("exited with status 0 at the timeout", fine),
                                  processes("exited with status 3", fine),
                                  processes(fine, "was killed by SIGSEGV"),
                                  "\"processes\": [{\"pid\": 1, \"running\": true}],",
                                  "\"mode\": \"ring\",",
                                  "\"notices\": [\"the Python tool's\"],"};
    write_report("whole.json", processes(fine, "was killed by SIGTERM"), rows);
    must("callsight diff whole.json whole.json --fail-over 10");
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *places[] = {faults[i], formatted("%s %s", faults[i], formatted(runs, "")),
                                formatted(runs, faults[i])};
        for (size_t place = 0; place < (i < 7 ? 3 : 2); place++) {
            write_report("bad.json", places[place], rows);
            Outcome outcome = shell("callsight diff whole.json bad.json --fail-over 10");
            cr_assert_eq(outcome.status, 2, "%s", places[place]);
            assert_contains(outcome.err, "bad.json");
            cr_assert_eq(shell("callsight diff bad.json whole.json --fail-over 10").status, 2);
        }
        assert_contains(must("callsight diff bad.json whole.json 2>&1"), "only part of the work");
    }
    write_report("grep.json", processes("exited with status 1", fine), rows);
    assert_contains(must("callsight diff grep.json grep.json --fail-over 10 2>&1"), "in both");
}

static void write_with_helper(const char *path, double helper_ms)
{
    write_report(path,
                 formatted("\"traced_ms\": %g, \"processes\": [{\"pid\": 1}, {\"pid\": 2, "
                           "\"only_sampled\": true}],",
                           30 + helper_ms),
                 formatted("%s, {\"function\": \"help\", \"timing\": \"sampled\", \"self_ms\": %g, "
                           "\"incl_ms\": %g}",
                           row("f", "a.c:1", 1, 30), helper_ms, helper_ms));
}

Test(diff, a_helper_that_is_only_just_listed_is_no_regression)
{
    write_report("base.json", "\"traced_ms\": 30, \"processes\": [{\"pid\": 1}],",
                 row("f", "a.c:1", 1, 30));
    write_with_helper("new.json", 21);
    must("callsight diff base.json new.json --fail-over 10");
    write_with_helper("long.json", 40);
    cr_assert_eq(shell("callsight diff base.json long.json --fail-over 10").status, 1);
    cr_assert_eq(shell("callsight diff new.json long.json --fail-over 10").status, 1);
}

Test(diff, a_refused_gate_gives_the_next_step_for_its_cause)
{
    const char *rows = row("f", "a.c:1", 1, 1), *fine = "exited with status 0";
    const char *const cases[][2] = {
        {"\"truncated\": true,", "--mode summary"},
        {"\"mode\": \"ring\",", "without --ring"},
        {processes(fine, "was killed by SIGSEGV"), "fix the crash"},
        {processes("was killed by SIGTERM at the timeout", fine), "ends by itself"},
        {processes("was killed by SIGKILL", fine), "what ended that process"},
        {processes("exited with status 3", fine), "why it failed"}};
    write_report("whole.json", processes(fine, fine), rows);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_report("bad.json", cases[i][0], rows);
        const char *said = shell("callsight diff whole.json bad.json --fail-over 10").err;
        for (size_t other = 0; other < COUNT_OF(cases); other++)
            cr_assert_eq(strstr(said, cases[other][1]) != NULL, other == i, "%s", said);
    }
}

Test(diff, the_gate_refuses_real_runs_that_are_not_whole)
{
    write_file("app.c", "#include <stdlib.h>\n#include <sys/stat.h>\n"
                        "void step(void) {}\n"
                        "int main(int count, char **words) {\n"
                        "    for (int i = 0; i < 9999; i++) step();\n"
                        "    if (count > 1 && mkdir(\"1\", 0700) && mkdir(\"2\", 0700)) abort();\n"
                        "}\n");
    must("callsight cc gcc app.c -o app && callsight run --format json --out whole.json ./app");
    must("callsight run --max-events 100 --format json --out cut.json ./app");
    shell("callsight run --repeat 4 --format json --out crashed.json ./app third-run-aborts");
    must("callsight diff whole.json whole.json --key calls --fail-over 10");
    cr_assert_eq(shell("callsight diff cut.json cut.json --key calls --fail-over 10").status, 2);
    Outcome crashed = shell("callsight diff whole.json crashed.json --key calls --fail-over 10");
    cr_assert_eq(crashed.status, 2);
    assert_contains(crashed.err, "app was killed by SIGABRT");
    must("callsight run --format json --out hidden.json sh -c './app aborts; true'");
    cr_assert_eq(shell("callsight diff whole.json hidden.json --key calls --fail-over 10").status,
                 2);
    must("callsight run --format json --out wrapped.json sh -c './app; true'");
    must("callsight diff whole.json wrapped.json --key calls --fail-over 10");
}

static void check_later_processes(const char *compiler)
{
    write_file("app.c",
               "#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
               "volatile int sink;\n__attribute__((noinline)) void step(void) { sink++; }\n"
               "int main(int count, char **words) {\n"
               "    char how = words[1][0];\n"
               "    step();\n"
               "    if (how == 'v' && !vfork()) _exit(0);\n"
               "    if (count > 2 && fork()) return wait(0) < 0;\n"
               "    step();\n"
               "    if (how == 'x') execlp(words[2], words[2], NULL);\n"
               "    if (how == 'a' || how == 'v' || how == 'x') abort();\n"
               "    if (how == '_') _exit(0);\n"
               "    return how == 'f';\n}\n");
    static const struct {
        const char *command;
        int status;
    } runs[] = {{"./app _exit child", 0},
                {"./app x true", 0},
                {"./app abort child", 2},
                {"./app fail child", 2},
                {"./app x absent-program", 2},
                {"sh -c './app ok; ./app _exit; true'", 0},
                {"sh -c './app ok; ./app vfork; true'", 2}};
    must("%s app.c -o app && callsight run --format json --out whole.json ./app ok child",
         compiler);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        must("callsight run --format json --out new.json %s", runs[i].command);
        Outcome gate = shell("callsight diff whole.json new.json --key calls --fail-over 500");
        cr_assert_eq(gate.status, runs[i].status, "%s: %s", runs[i].command, gate.err);
    }
    must("callsight diff new.json new.json --key calls --fail-over 10");
}

Test(diff, the_gate_refuses_a_run_whose_later_process_failed)
{
    check_later_processes("callsight cc gcc");
#ifdef __x86_64__
    check_later_processes("gcc -O2");
#endif
}

static const char *warnings_against_base(const char *options)
{
    must("callsight run --format json --out new.json %s ./app", options);
    return must("callsight diff base.json new.json 2>&1 >/dev/null");
}

Test(diff, names_what_differs_in_the_selection)
{
    write_file("app.c",
               "void leaf(void) {}\nvoid mid(void) { leaf(); }\nint main(void) { mid(); }\n");
    const char *const compilers[] = {"gcc", "clang"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        write_file("trace.config", "exclude-func x\nexclude y.c\n");
        must("callsight cc %s app.c -o app && callsight run --format json --out base.json ./app",
             compilers[i]);
        write_file("trace.config", "exclude y.c # the same\nexclude-func x\n");
        must("callsight cc %s app.c -o app", compilers[i]);
        write_file("trace.config", "exclude y.c\nexclude-symbol leaf\n");
        cr_assert_str_empty(warnings_against_base(""), "what the binary was built with counts");
        must("callsight cc %s app.c -o app", compilers[i]);
        assert_contains(warnings_against_base(""), "only the base run has 'exclude-func x'; "
                                                   "only the new run has 'exclude-symbol leaf'");
    }
    must("cp new.json base.json");
    const char *const options[] = {"--only mid", "--skip mid", "--threads app", "--thread app"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_contains(warnings_against_base(options[i]), formatted("has '%s'", options[i]));
    write_report("base.json", "", row("main", "app.c:3", 1, 1));
    assert_contains(warnings_against_base(""), "the selection may differ");
}

Test(diff, the_floor_of_a_self_figure_goes_by_self_time)
{
    const char *run = "{\"traced_ms\": 100, \"rows\": [{\"function\": \"main\", \"incl_ms\": 100, "
                      "\"self_ms\": %g, \"cpu_ms\": %g, \"blocked_ms\": %g, \"incl_cpu_ms\": %g}]}";
    const char *const names[] = {"base.json", "new.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double ms = i ? 0.3 : 0.1;
        const char *one = formatted(run, ms, ms, ms, ms);
        write_report(names[i], formatted("\"runs\": [%s, %s, %s, %s],", one, one, one, one), "");
    }
    must("callsight diff base.json new.json --fail-over 10 --key cpu_ms");
    must("callsight diff base.json new.json --fail-over 10 --key blocked_ms");
    cr_assert_eq(shell("callsight diff base.json new.json --fail-over 10 --key incl_cpu_ms").status,
                 1);
}

Test(diff, a_function_that_top_cut_from_the_base_fails_with_the_total)
{
    write_report("base.json", "\"rows_omitted\": 1,", row("f", "a.c:1", 1, 10));
    write_report("new.json", "",
                 formatted("%s,%s", row("f", "a.c:1", 1, 10), row("g", "a.c:9", 1, 90)));
    cr_assert_eq(shell("callsight diff base.json new.json --fail-over 10").status, 1);
}

Test(diff, does_not_call_gone_what_top_may_have_cut)
{
    write_report("whole.json", "", row("f", "a.c:1", 1, 1));
    write_report("cut.json", "\"rows_omitted\": 1,", row("g", "a.c:9", 1, 1));
    assert_contains(must("callsight diff whole.json cut.json"), "gone or cut  f ");
    assert_contains(must("callsight diff cut.json whole.json"), "new or cut  f ");
    assert_lacks(must("callsight diff whole.json cut.json"), "new or cut");
    assert_contains(must("callsight diff whole.json cut.json --top 1"), "1 smaller change is");
}

Test(diff, names_stay_text)
{
    write_report("base.json", "", row("a|b`<i>\\u001b[2J", "a.c:1", 1, 1));
    assert_lacks(must("callsight diff base.json base.json"), "\033");
    assert_contains(must("callsight diff base.json base.json --format markdown"),
                    "| `` a\\|b`<i>\\x1b[2J `` `a.c:1` | 1.000 |");
}

Test(diff, reads_the_python_tools_reports_and_counters)
{
    const char *files =
        formatted("%s %s", shared_path("recorded/events2-counters-x86_64/report.json"),
                  shared_path("recorded/summary2-counters-x86_64/report.json"));
    must("callsight diff %s --key calls --fail-over 0", files);
    const struct {
        const char *key;
        double delta;
    } keys[] = {{"event:1:1", 1434055 - 1417064},
                {"event:1:1_self", 515553 - 486149},
                {"event:1:1_per_call", 35851.375 - 35426.6}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const cJSON *diff =
            parse_json(must("callsight diff %s --key %s --format json", files, keys[i].key));
        cr_assert_float_eq(row_number(diff, "handle_request", "delta"), keys[i].delta, 1e-6);
        cr_assert_null(find_row(diff, "main"), "it was not counted");
    }
}

Test(diff, one_event_matches_under_any_of_its_names)
{
    const char *theirs = shared_path("recorded/events2-counters-x86_64/report.json");
    write_file("ours.json",
               "{\"rows\": [{\"function\": \"handle_request\", \"counters\": {"
               "\"page-faults\": {\"total\": 1, \"self\": 1}, \"r01A2\": {\"total\": 1},"
               "\"task-clock\": {\"total\": 1417071, \"self\": 486156}}}]}");
    const char *const keys[] = {"task-clock", "task-clock_self", "event:1:1", "event:1:1_self"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const cJSON *diff =
            parse_json(must("callsight diff %s ours.json --key %s --format json", theirs, keys[i]));
        cr_assert_eq(row_number(diff, "handle_request", "delta"), 7, "%s", keys[i]);
    }
    must("callsight diff ours.json ours.json --key r1a2");
    cr_assert_eq(shell("callsight diff %s ours.json --key page-faults", theirs).status, 2);
}

/* A million calls, of which `timed` were timed. */
static const char *estimated_row(const char *function, const char *timing, int timed, double ms,
                                 double error_ms)
{
    return formatted("{\"function\": \"%s\", \"timing\": \"%s\", \"calls\": %s, "
                     "\"timed_calls\": %d, \"p50_ns\": %d, \"self_ms\": %g, \"incl_ms\": %g, "
                     "\"self_error_ms\": %g}",
                     function, timing, string_equal(timing, "sampled") ? "null" : "1000000", timed,
                     timed ? 20 : 0, ms, ms, error_ms);
}

static int gate_status(const char *base, const char *current, const char *options)
{
    write_report("base.json", "", base);
    write_report("new.json", "", current);
    return shell("callsight diff base.json new.json --fail-over 10 %s", options).status;
}

Test(diff, a_change_within_the_sampling_error_is_none)
{
    const char *base = estimated_row("memcpy", "sampled", 0, 10, 1.6);
    cr_assert_eq(gate_status(base, estimated_row("memcpy", "sampled", 0, 14, 1.9), ""), 0);
    cr_assert_str_eq(cause_in(diff_json(), "memcpy"), "within sampling error");
    cr_assert_eq(gate_status(base, estimated_row("memcpy", "sampled", 0, 25, 2.5), ""), 1);
    const char *with_new = formatted("%s, %s", base, estimated_row("free", "sampled", 0, 0.5, 0.4));
    cr_assert_eq(gate_status(base, with_new, ""), 0);
    cr_assert_str_eq(cause_in(diff_json(), "free"), "within sampling error");
}

Test(diff, cpu_time_has_an_error_of_its_own)
{
    static const char shape[] =
        "{\"function\": \"f\", \"calls\": 9, \"self_ms\": %g, \"cpu_ms\": %g, "
        "\"cpu_error_ms\": 0.25}";
    const char *base = formatted(shape, 0.2, 0.001), *current = formatted(shape, 0.3, 0.2);
    cr_assert_eq(gate_status(base, current, "--key cpu_ms"), 0);
    cr_assert_eq(gate_status(base, current, "--key self_ms"), 1);
}

Test(diff, timed_in_one_run_and_counted_in_the_other_is_no_change)
{
    const char *counted = estimated_row("tiny", "counted", 20000, 2, 0.7);
    const char *timed = estimated_row("tiny", "exact", 1000000, 40, 0);
    cr_assert_eq(gate_status(counted, timed, ""), 0);
    cr_assert_str_eq(cause_in(diff_json(), "tiny"), "no change: timed differently");
    cr_assert_eq(gate_status(timed, counted, ""), 0);
    cr_assert_str_eq(cause_in(diff_json(), "tiny"), "no change: timed differently");
    /* It may be timed now because it became slow. */
    cr_assert_eq(gate_status(counted, estimated_row("tiny", "exact", 1000000, 900, 0), ""), 1);
    cr_assert_eq(gate_status(counted, estimated_row("tiny", "counted", 90000, 40, 3), ""), 1);
}

Test(diff, a_percentile_of_no_calls_is_not_compared)
{
    const char *other = estimated_row("other", "exact", 1000000, 1, 0);
    cr_assert_eq(gate_status(formatted("%s, %s", other, estimated_row("f", "counted", 0, 2, 1)),
                             formatted("%s, %s", other, estimated_row("f", "counted", 9, 2, 1)),
                             "--key p50_ns"),
                 0);
}
