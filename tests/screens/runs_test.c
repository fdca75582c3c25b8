/* Everyday jobs by keys alone: kept runs, plain programs, counters, exports and repeats. */
#include "tests/screens/screens_support.h"

#include <unistd.h>

/* `step` is called as often as the file `steps` says, and `touch` faults in 64 pages. */
static const char program[] =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/mman.h>\n"
    "#define APART __attribute__((noinline))\n"
    "APART void step(void) { for (volatile int i = 0; i < 300000; i++) {} }\n"
    "APART void touch(void)\n{\n"
    "    char *pages = mmap(0, 64 << 12, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "    for (int i = 0; i < 64; i++)\n        pages[i << 12] = 1;\n}\n"
    "int main(void)\n{\n"
    "    int steps = 0;\n"
    "    if (fscanf(fopen(\"steps\", \"r\"), \"%d\", &steps) != 1)\n        return 9;\n"
    "    for (int i = 0; i < steps; i++)\n        step();\n"
    "    touch();\n"
    "    printf(\"%d steps for %s\\n\", steps, getenv(\"WHO\") ? getenv(\"WHO\") : \"nobody\");\n"
    "    return steps == 1 ? 3 : 0;\n}\n";

static void enter_project(void)
{
    screens_enter();
    write_file("shop/Makefile", "app: main.c\n\t$(CC) -g $(CFLAGS) -o $@ $^\n"
                                "other: main.c\n\t$(CC) -g $(CFLAGS) -o $@ $^\n");
    write_file("shop/main.c", program);
    write_file("shop/steps", "5");
    cr_assert_eq(chdir("shop"), 0);
}

TestSuite(runs, .init = enter_project, .fini = screens_leave, .timeout = 300);

static const char *screen(const char *keys)
{
    return screen_after(keys, "");
}

static void run_from_shell(int steps)
{
    write_file("steps", formatted("%d", steps));
    shell("callsight run -- .callsight/build/app");
}

static void start_browser(void)
{
    tmux_start(100, 30);
    tmux_type("callsight");
    tmux_wait_for("Hot path");
}

static void skip_unless_patching_works(void)
{
#ifndef __x86_64__
    cr_skip_test("only x86-64 programs are patched");
#endif
}

Test(runs, a_folder_with_only_a_program_is_as_good_as_a_project)
{
    skip_unless_patching_works();
    must("make && rm Makefile main.c && cp app before");
    must("chmod -x before");
    assert_contains(screen(""), "found the program app");
    assert_contains(screen("r"), "run: ./app");
    assert_contains(screen("r enter"), "5 steps");
    const cJSON *report = analyze_json("traces");
    cr_assert_str_eq(string_in(report, "hooks"), "patched");
    cr_assert_eq(row_number(report, "step", "calls"), 5);
    must("cmp app before");
}

Test(runs, a_project_offers_its_own_program_beside_the_copy)
{
    skip_unless_patching_works();
    must("make");
    const char *offer = screen("r");
    assert_contains(offer, "▶ an instrumented copy");
    assert_contains(offer, "as it is, with no build");
    screen("r down enter enter r");
    must("test ! -e .callsight/build");
    cr_assert_str_eq(string_in(analyze_json("traces"), "hooks"), "patched");

    assert_contains(screen("& P r o g r enter enter 9 r"), "running the instrumented copy");
    cr_assert_str_neq(string_in(analyze_json("traces"), "hooks"), "patched");
}

Test(runs, the_timeline_of_three_runs_ago_opens_after_a_rebuild)
{
    must("callsight build");
    for (int steps = 11; steps <= 13; steps++)
        run_from_shell(steps);
    must("sed -i s/touch/renamed/ main.c && callsight build");
    run_from_shell(14);
    start_browser();
    tmux_keys("{ { { 5");
    tmux_wait_for("run 1 of 4");
    tmux_wait_for(" 13 calls");
    tmux_wait_for("step");
    tmux_keys("2");
    assert_lacks(tmux_wait_for("touch"), "renamed");

    tmux_keys("r");
    tmux_wait_for("run 5");
    cr_assert_eq(row_number(analyze_json(".callsight/runs/1/trace"), "step", "calls"), 11);
}

Test(runs, a_stray_run_destroys_no_trace)
{
    must("callsight cc gcc -o byhand main.c && TRACE_ENABLE=1 ./byhand && rm byhand");
    must("callsight cc gcc -o byhand main.c && echo 7 >steps && rm Makefile");
    assert_contains(screen("r enter {"), " 7 calls");
    assert_contains(screen("@ j enter"), "run 1 of 2");

    screen_after("r", ".callsight/runs/1/trace");
    cr_assert_eq(row_number(analyze_json(".callsight/runs/1/trace"), "step", "calls"), 5);
}

Test(runs, the_oldest_traces_make_way_but_not_a_pinned_one)
{
    must("callsight build");
    run_from_shell(2);
    screen("B \" r a r e enter & K e p t enter 1 enter");
    for (int run = 2; run <= 5; run++) {
        run_from_shell(2);
        must("head -c 600000 /dev/urandom >.callsight/runs/%d/trace/trace.1.samples", run);
    }
    cr_assert_str_eq(must("cd .callsight/runs && echo */trace"), "1/trace 4/trace 5/trace\n");
    const char *history = screen("@ G");
    assert_contains(cursor_row(history), "rare");
    assert_contains(cursor_row(history), "pinned");
    assert_contains(history, "report only");
    assert_contains(screen("@ jj enter"), "only the report of run 3 is kept");
    assert_contains(screen("@ G enter @ kk c"), "Against run 3");
    assert_contains(screen("@ G c"), "Against run 1 rare");
    screen("@ G delete y");
    must("test ! -e .callsight/runs/1");
}

Test(runs, a_run_from_the_shell_leaves_the_browsers_command)
{
    screen("r ctrl-u");
    must("callsight run -- .callsight/build/app first && callsight run -- .callsight/build/app "
         "second");
    assert_contains(screen("9"), "Run        .callsight/build/app second");
    screen("r");
    must("callsight run --mode summary -- .callsight/build/app third");
    assert_contains(screen("9"), "Run        .callsight/build/app second");
    screen("r");
    cr_assert_str_eq(string_in(analyze_json("traces"), "mode"), "events");
}

Test(runs, the_fields_of_project_reach_the_build_and_the_run)
{
    screen("enter j enter o t h e r enter j enter C F L A G S = - D t o u c h = p o k e enter "
           "j enter 1 enter & E n v enter W H O = a d a enter & - - s k i p enter s t e p enter");
    assert_contains(screen("r enter"), "5 steps for ada");
    const cJSON *report = analyze_json("traces");
    cr_assert(find_row(report, "poke") && !find_row(report, "step"));
    must("test -x .callsight/build/other && test ! -e .callsight/build/app");
    assert_contains(screen("& m a x - m b enter l o t s enter"), "lots");
}

Test(runs, page_faults_of_one_function_take_six_keys)
{
    if (!strstr(shell("callsight counters --list | grep page-faults").out, "works"))
        cr_skip_test("page faults cannot be counted here");
    must("callsight build");
    run_from_shell(5);
    start_browser();
    tmux_keys("f");
    tmux_type("touch");
    tmux_keys("'#'");
    tmux_type("page-faults");
    tmux_wait_for("will show in Counters");
    tmux_keys("r 7");
    tmux_wait_for("run 2");
    tmux_wait_for("64 a call");
    tmux_wait_for_cursor_on(" 64 ");
    cr_assert_str_eq(read_file("trace.config"), "counter page-faults\ncounter-func touch\n");
}

Test(runs, a_row_shows_what_the_config_says_of_it)
{
    must("callsight build");
    run_from_shell(5);
    assert_contains(cursor_row(screen("f s t e p enter x")), "excluded");
    assert_contains(cursor_row(screen("f s t e p enter x ~")), "always timed");
    cr_assert_str_eq(read_file("trace.config"), "time step\n");
}

Test(runs, one_key_records_the_arguments_of_a_function)
{
    must("sed -i 's/step(void)/step(int turn)/; s/step();/step(i + 70);/' main.c && callsight "
         "build");
    run_from_shell(1);
    assert_contains(cursor_row(screen("f s t e p enter (")), "with arguments");
    cr_assert_str_eq(read_file("trace.config"), "args step\n");
    assert_contains(screen("r f s t e p enter o"), "turn=70");
}

Test(runs, an_empty_pane_names_the_key_that_fills_it)
{
    must("callsight build");
    run_from_shell(5);
    assert_contains(screen("7"), "press # to choose an event");
    assert_contains(screen("U I"), "Memory: on");
    assert_contains(screen("9"), "Run        --memory .callsight/build/app");
    assert_contains(screen("r U"), "live at the peak");
    assert_contains(screen("V a l l o c enter 8"), " c chooses another run");
}

Test(runs, e_in_an_empty_counters_pane_opens_a_config_that_is_not_there_yet)
{
    must("callsight build");
    run_from_shell(5);
    write_file("editor", "#!/bin/sh\necho time step >\"$2\"\n");
    tmux_start(100, 30);
    tmux_type("chmod +x editor; VISUAL=./editor callsight");
    tmux_wait_for("Hot path");
    tmux_keys("f step Enter 7 e");
    wait_until("test -s trace.config");
    tmux_wait_for("No counters");
    tmux_keys("2");
    tmux_wait_for("always timed");
}

Test(runs, a_browser_builds_after_callsight_was_upgraded_under_it)
{
    must("mkdir ../bin && cp \"$(command -v callsight)\" ../bin");
    tmux_start(100, 30);
    tmux_type("../bin/callsight");
    tmux_wait_for("not built yet");
    must("cp ../bin/callsight ../bin/new && mv ../bin/new ../bin/callsight");
    tmux_keys("b");
    tmux_wait_for("1 instrumented program");
}

Test(runs, tune_excludes_what_is_left_ticked)
{
    write_file("main.c",
               "void tiny(void) {}\nvoid wee(void) {}\nint main(void)\n"
               "{\n    for (int i = 0; i < 500000; i++)\n        tiny(), tiny(), wee();\n}\n");
    must("callsight build && callsight run -- .callsight/build/app");
    assert_contains(screen(": t u n e enter down space enter"), "now excludes 1 function");
    assert_contains(read_file("trace.config"), "exclude-symbol tiny");
    assert_lacks(read_file("trace.config"), "wee");
}

Test(runs, an_export_holds_the_view_with_its_filters)
{
    must("callsight build");
    run_from_shell(5);
    write_file("run-1.csv", "mine");
    start_browser();
    tmux_keys("2 /");
    tmux_type("touch");
    tmux_keys("Y Enter Enter");
    tmux_wait_for("wrote run-1-2.csv, with the filters");
    assert_contains(read_file("run-1-2.csv"), "touch");
    assert_lacks(read_file("run-1-2.csv"), "step");
    tmux_keys("Y Enter C-u");
    tmux_type("run-1.csv");
    tmux_wait_for("Replace run-1.csv?");
    tmux_keys("n");
    tmux_wait_until_gone("Replace");
    cr_assert_str_eq(read_file("run-1.csv"), "mine");
}

/* Against 4 runs, 9 are the fewest whose interval leaves out one that the machine has stalled. */
Test(runs, repeats_tell_whether_a_change_helped)
{
    must("callsight build && echo 100 >steps && callsight run --repeat 4 -- .callsight/build/app");
    start_browser();
    write_file("steps", "2");
    tmux_keys("%");
    tmux_type("9");
    tmux_keys("r 8");
    tmux_wait_for("medians of 4 and 9 runs");
    tmux_wait_for(", better");
    tmux_wait_for_cursor_on("called less");
    tmux_keys("D");
    tmux_wait_for("shrank");
    tmux_wait_for("-step");
    tmux_keys("Y Enter");
    tmux_wait_for("wrote diff.svg");
    assert_contains(read_file("diff.svg"), ">- step<");
}

Test(runs, a_failed_run_is_no_improvement)
{
    must("callsight build");
    run_from_shell(50);
    run_from_shell(1);
    const char *diff = screen("8");
    assert_contains(diff, "no verdict: run 2 failed");
    assert_lacks(diff, "better");
    assert_contains(cursor_row(screen("@")), "failed (3)");
}
