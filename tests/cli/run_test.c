#include "engine/base/text.h"
#include "tests/support/support.h"

SANDBOX_SUITE(run);

static const char *subject(void)
{
    return repository_path("tests/cli/run_programs/subject.c");
}

static void build_subject(void)
{
    must("callsight cc --hooks source gcc %s -o app", subject());
}

static const cJSON *run_json(const char *arguments)
{
    return parse_json(must("callsight run --format json --top 0 %s", arguments));
}

static void assert_refused(const char *arguments, const char *part)
{
    Outcome outcome = shell("callsight run %s", arguments);
    cr_assert(outcome.status != 0, "%s", arguments);
    assert_contains(outcome.err, part);
    cr_assert(strchr(outcome.err, '\n')[1] == '\0', "more than one line: %s", outcome.err);
    assert_lacks(outcome.out, "events=");
}

Test(run, replaces_only_trace_files_and_reports)
{
    build_subject();
    write_file("traces/notes.txt", "mine");
    Outcome first = shell("callsight run -- ./app");
    cr_assert(first.status == 0);
    assert_contains(first.out, "subject done\nevents=");
    cr_assert(row_number(run_json("./app"), "leaf", "calls") == 3);
    cr_assert(row_number(run_json("--keep ./app"), "leaf", "calls") == 6);
    must("test -f traces/notes.txt && test \"$(ls -A traces | grep -v '^trace\\.')\" = notes.txt");
    assert_contains(must("echo hi | callsight run --dir 'a b/c' ./app echo"), "got hi");
    cr_assert(row_number(analyze_json("'a b/c'"), "echo_lines", "calls") == 1);
}

Test(run, passes_on_and_records_how_the_program_ended)
{
    build_subject();
    Outcome failed = shell("callsight run ./app fail");
    cr_assert(failed.status == 7);
    assert_contains(failed.err, "./app exited with status 7");
    cr_assert(shell("ulimit -c 0; callsight run ./app abort").status == 134);
    assert_contains(must("callsight analyze"), "SIGABRT");
    Outcome stopped = shell("callsight run --timeout 1 ./app hang");
    cr_assert(stopped.status == 0);
    assert_contains(stopped.out, "timeout");
    cr_assert(row_number(analyze_json(""), "main", "unfinished") == 1);
}

Test(run, sigterm_stops_the_program_and_still_reports)
{
    build_subject();
    Outcome outcome = shell("mkfifo in; callsight run ./app echo <>in >out & "
                            "until grep -qs ready out; do sleep 0.02; done; kill $!; wait $!");
    cr_assert(outcome.status == 143);
    assert_contains(read_file("out"), "echo_lines");
    must("! kill -0 $(sed -n 's/ready //p' out)");
}

Test(run, a_folder_in_use_is_left_to_its_run)
{
    build_subject();
    Outcome outer = shell("callsight run sh -c './app && ! callsight run ./app'");
    cr_assert(outer.status == 0);
    assert_contains(outer.err, "another run is recording into traces");
    cr_assert(row_number(analyze_json(""), "leaf", "calls") == 3);
}

Test(run, options_reach_the_runtime)
{
    build_subject();
    cr_assert(string_equal(string_in(run_json("--mode summary ./app"), "mode"), "summary"));
    assert_contains(must("callsight run --mode tree --format folded ./app"), "main;render;leaf ");
    cr_assert(number_in(run_json("--max-events 4 ./app"), "events") == 4);
    assert_contains(must("TRACE_SEG_MB=2 TRACE_SHM=/ring callsight run --max-mb 9 --full wrap "
                         "--clock mono --threads 'a*' -- sh -c './app; echo $TRACE_MAX_MB "
                         "$TRACE_FULL $TRACE_CLOCK \"$TRACE_THREADS\" $TRACE_SEG_MB $TRACE_SHM.'"),
                    "9 wrap mono a* 2 .");
}

Test(run, a_run_that_records_nothing_says_why_and_keeps_the_earlier_trace)
{
    build_subject();
    must("callsight run ./app && ls -A traces >before");
    assert_refused("env -i ./app", "clears the TRACE_ variables");
    assert_refused("app", "write ./app");
    assert_refused("--dir before ./app", "--dir");
    assert_refused("--mode summary --format folded ./app", "summary");
    assert_refused("--out no/such/file ./app", "--out");
    assert_refused("--config nowhere ./app", "no config");
    assert_refused("--mode tree --from 1ms ./app", "no timeline");
    assert_refused("--addr2line no-such-tool ./app", "addr2line");
    assert_refused("--repeat 0 ./app", "--repeat");
    assert_refused("--only rendr ./app", "did you mean render?");
    must("ls -A traces | cmp - before");
}

Test(run, an_empty_selection_is_named_as_the_cause)
{
    write_file("app.c", "int unused(void) { return 1; }\nint main(void) { return 0; }\n");
    must("echo 'exclude app.c' >trace.config && callsight cc gcc app.c -o app");
    assert_refused("./app", "no function with hooks; see what trace.config selects");
    must("echo 'include-func unused' >trace.config && callsight cc gcc app.c -o app");
    assert_contains(shell("callsight run ./app").err, "no calls were recorded");
}

/* Now and then one does get a sample, and all of this holds then too. */
Test(run, a_program_too_short_for_a_sample_has_a_report_and_its_own_status)
{
    write_file("app.c", "#include <unistd.h>\nvoid _start(void) { _exit(0); }\n");
    must("gcc -static -nostartfiles app.c -o app");
    Outcome outcome = shell("callsight run --format json ./app");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    bool is_empty = !json_member(parse_json(outcome.out), "rows")->child;
    cr_assert_eq(strstr(outcome.err, "too little CPU time for one sample") != NULL, is_empty);
    assert_contains(must("callsight analyze"), "mode=sampled");
}

Test(run, wrappers_and_libraries_with_hooks_are_traced)
{
    must("callsight cc --hooks source gcc -shared -fPIC -Dmain=work %s -o libwork.so", subject());
    write_file("host.c", "int work(int, char **); int main(void) { return work(0, 0); }");
    must("gcc host.c -L. -lwork -Wl,-rpath,'$ORIGIN' -o host");
    cr_assert(row_number(run_json("./host"), "leaf", "calls") == 3);
    cr_assert(row_number(run_json("--only render env A=1 ./host"), "leaf", "calls") == 2);
    cr_assert(row_number(run_json("sh -c './host; ./host'"), "leaf", "calls") == 6);
}

Test(run, only_and_skip_narrow_a_run)
{
    const char *kinds[] = {"source", "binary"};
    for (int i = 0; i < 2; i++) {
        must("callsight cc --hooks %s clang %s -o app", kinds[i], subject());
        const cJSON *only = run_json("--only render ./app");
        cr_assert(row_number(only, "leaf", "calls") == 2 && !find_row(only, "parse"));
        const cJSON *skip = run_json("--skip 'rend*' ./app");
        cr_assert(row_number(skip, "leaf", "calls") == 1 && !find_row(skip, "render"));
        cr_assert(row_number(run_json("--only render --only parse ./app"), "leaf", "calls") == 3);
    }
    assert_contains(shell("callsight run --only nap ./app").err, "no function given to --only");
}

Test(run, samples_of_calls_that_were_left_out_stay_out_of_the_others)
{
    write_file("app.c", "#include <time.h>\n#include <unistd.h>\n"
                        "void leaf(void) { for (clock_t end = clock() + 20000; clock() < end;)\n"
                        "                      for (volatile int i = 0; i < 10000; i++); }\n"
                        "void parse(void) { leaf(); }\nvoid render(void) { leaf(); }\n"
                        "int main(void) { parse(); usleep(5000); render(); }\n");
    must("callsight cc gcc app.c -o app");
    const char *paths = must("callsight run --format folded --only render ./app");
    assert_contains(paths, "render;leaf");
    assert_lacks(paths, "parse");
    paths = must("callsight run --format folded --skip render ./app");
    assert_contains(paths, "main;parse;leaf");
    assert_lacks(paths, "parse;render");
    must("callsight run --mode summary --only render ./app");
    cr_assert_eq(row_number(analyze_json(""), "leaf", "calls"), 1);
    cr_assert_null(find_row(analyze_json(""), "parse"));
}

Test(run, only_finds_a_function_whatever_the_linker_made_of_its_hook)
{
    const char *flags[] = {"", "-fcf-protection", "-falign-functions=16"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        must("callsight cc gcc -fuse-ld=mold %s %s -o app", flags[i], subject());
        cr_assert(row_number(run_json("--only render ./app"), "leaf", "calls") == 2);
    }
}

Test(run, repeat_keeps_each_run_and_ends_at_a_failure)
{
    build_subject();
    const cJSON *runs = json_member(run_json("--repeat 3 ./app"), "runs"), *one;
    cr_assert(cJSON_GetArraySize(runs) == 3);
    cJSON_ArrayForEach(one, runs)
    {
        cr_assert(row_number(one, "leaf", "calls") == 3);
    }
    Outcome failed = shell("callsight run --repeat 3 ./app fail");
    cr_assert(failed.status == 7);
    assert_contains(failed.err, "stopped after run 1 of 3");
}

Test(run, a_sleep_shows_as_blocked)
{
    build_subject();
    Outcome outcome = shell("callsight run --format json ./app nap");
    if (strstr(outcome.err, "the kernel refuses"))
        cr_skip_test("%s", outcome.err);
    const cJSON *report = parse_json(outcome.out);
    cr_assert(row_number(report, "usleep", "blocked_ms") >= 19);
    cr_assert(row_number(report, "nap", "incl_blocked_ms") >= 19);
    cr_assert(row_number(report, "nap", "incl_blocked_ms") <= row_number(report, "nap", "incl_ms"));
    cr_assert(row_number(report, "nap", "blocked_ms") <= row_number(report, "nap", "self_ms"));
    cr_assert(!cJSON_HasObjectItem(find_row(run_json("--no-waits --no-samples ./app nap"), "nap"),
                                   "blocked_ms"));
}

Test(run, where_the_kernel_refuses_one_note_says_so)
{
    build_subject();
    must("gcc %s -o without_perf", repository_path("tests/cli/run_programs/without_perf.c"));
    Outcome outcome = shell("./without_perf callsight run --format json --repeat 2 ./app");
    cr_assert(outcome.status == 0 && row_number(parse_json(outcome.out), "leaf", "calls") == 3);
    const char *note = strstr(outcome.err, "waiting time is not recorded");
    cr_assert(note && !strstr(note + 1, "waiting time"), "%s", outcome.err);
}

Test(run, the_last_hundred_runs_are_kept_in_a_project)
{
    build_subject();
    must("callsight run ./app && test ! -e .callsight");
    must("mkdir .callsight; for i in $(seq 4); do callsight run --top 1 ./app $i || exit; done");
    must("test \"$(ls .callsight/runs | sort -n)\" = \"$(seq 4)\"");
    cr_assert(row_number(parse_json(read_file(".callsight/runs/3/report.json")), "leaf", "calls") ==
              3);
    const cJSON *entry = parse_json(read_file(".callsight/runs/4/run.json"));
    cr_assert(string_equal(string_in(entry, "command"), "./app 4"));
    assert_contains(read_file(".callsight/run.json"), "\"4\"");
    must("cd .callsight/runs; for i in $(seq 5 101); do cp -r 4 $i; done");
    must("callsight run ./app && test \"$(ls .callsight/runs | sort -n)\" = \"$(seq 3 102)\"");
}

#define FIRST_TABLE "callsight analyze --sort %s | awk '/^== [^f]/ { n++ } n == 1'"

Test(run, the_first_table_shows_the_figure_that_ranks_it)
{
    build_subject();
    Outcome outcome = shell("callsight run --format json --top 0 ./app nap");
    const char *const shown[][2] = {
        {"self", " self_ms "}, {"incl", " incl_ms "}, {"calls", " calls "}, {"mean", " mean "},
        {"p50", " p50 "},      {"p99", " p99 "},      {"max", " max "}};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        assert_contains(must(FIRST_TABLE, shown[i][0]), shown[i][1]);
    if (strstr(outcome.err, "the kernel refuses"))
        cr_skip_test("%s", outcome.err);
    const char *const keys[] = {"cpu", "blocked", "preempted"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *column = formatted("%s_ms", keys[i]);
        cr_assert_str_eq(must(FIRST_TABLE " | awk 'NR == 2 { printf $1 }'", keys[i]), column);
        const char *figure = must(FIRST_TABLE " | awk '/ nap / { print $1 }'", keys[i]);
        cr_assert_float_eq(strtod(figure, NULL), row_number(parse_json(outcome.out), "nap", column),
                           0.001);
    }
}

/* `run` records waits in events mode alone, so its file shows how it read the variable. */
Test(run, reads_a_setting_as_the_runtime_does)
{
    static const struct {
        const char *spelling, *mode;
    } cases[] = {{"Events", "events"}, {" TREE\r", "tree"}, {" ", "events"}, {"trees", "events"}};
    build_subject();
    must("callsight run ./app");
    bool can_record_waits = shell("ls traces/*.switches").status == 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        must("TRACE_MODE='%s' callsight run ./app", cases[i].spelling);
        cr_assert_str_eq(string_in(analyze_json(""), "mode"), cases[i].mode);
        cr_assert_eq(shell("ls traces/*.switches").status == 0,
                     can_record_waits && string_equal(cases[i].mode, "events"));
    }
    assert_contains(shell("TRACE_MODE=Summary callsight run --format folded ./app").err,
                    "no call paths");
    assert_contains(shell("TRACE_MODE='Ring ' callsight run ./app").err, "saves the ring");
}

Test(run, a_child_that_hangs_keeps_its_time_when_the_run_is_stopped)
{
    build_subject();
    Outcome outcome =
        shell("mkfifo in; callsight run sh -c './app echo; true' <>in >out & "
              "until grep -qs ready out; do sleep 0.02; done; sleep 0.2; kill $!; wait");
    cr_assert(row_number(analyze_json(""), "echo_lines", "incl_ms") >= 200, "%s", outcome.err);
    assert_contains(read_file("out"), "was stopped");
}

Test(run, works_with_closed_streams_and_with_children_ignored)
{
    must("env --ignore-signal=CHLD callsight cc --hooks source gcc %s -o app", subject());
    cr_assert(shell("env --ignore-signal=CHLD callsight run ./app fail").status == 7);
    must("callsight run --repeat 2 --out report sh -c './app nap; test ! -e /dev/fd/0' <&- >&- "
         "2>&-");
    assert_contains(read_file("report"), "nap");
}

Test(run, a_daemon_is_part_of_the_run_that_forked_it)
{
    write_file("app.c", "#include <unistd.h>\nvoid serve(void) { usleep(1000); }\n"
                        "int main(void) { pid_t parent = getpid(); if (daemon(1, 1)) return 1;\n"
                        "                 while (getppid() == parent) usleep(1000);\n"
                        "                 serve(); }\n");
    must("callsight cc --hooks source gcc app.c -o app");
    const cJSON *report = run_json("./app");
    cr_assert(row_number(report, "serve", "calls") == 1 && !has_notice(report, "2 runs"));
}
