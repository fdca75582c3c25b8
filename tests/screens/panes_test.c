/* Each pane on the fixed trace, and the ways from one to another. */
#include "tests/screens/screens_support.h"

#include "engine/trace/write/writer.h"

static void enter_with_trace(void)
{
    screens_enter();
    write_fixed_trace("traces", false);
}

TestSuite(panes, .init = enter_with_trace, .fini = screens_leave, .timeout = 300);

static const char *screen(const char *keys)
{
    return screen_after(keys, "");
}

static void write_earlier_report(void)
{
    write_fixed_trace("earlier", true);
    must("callsight analyze earlier --format json --top 0 --out before.json");
}

Test(panes, match_their_saved_screens)
{
    assert_saved_screens("overview", "");
    assert_saved_screens("functions", "2");
    assert_saved_screens("tree", "3 j");
    assert_saved_screens("tree-bottom-up", "3 u g jj l");
    assert_saved_screens("callers", "f handle_r enter 4");
    assert_saved_screens("flame", "6 jj");
    assert_saved_screens("counters", "7");
    assert_saved_screens("help", "3 ?");
    write_earlier_report();
    assert_saved_screens("diff", "8 c before.json enter");
}

static const char *tab_row(const char *keys)
{
    char *row = strchr((char *)formatted("%s", screen(keys)), '\n') + 1;
    row[strcspn(row, "\n")] = '\0';
    for (char *bracket; (bracket = strpbrk(row, "[]"));)
        *bracket = ' ';
    return row;
}

Test(panes, have_tabs_that_fit_80_columns_and_stay_still)
{
    static const char tabs[] =
        " ¹Overview ²Funcs ³Tree ⁴Callers ⁵Time ⁶Flame ⁷Count ⁸Diff ⁹Proj Src Locks Mem";
    static const char *const keys[] = {"1", "5", "9", "c", "W", "U"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_contains(tab_row(keys[i]), tabs);
    assert_contains(screen("W"), "[Locks]");
    assert_contains(screen("U"), "[Mem]");
    assert_contains(screen("1 shift-tab"), "[Msgs]");
    assert_contains(tab_row("1 shift-tab"),
                    "¹Overview ²Funcs ³Tree ⁴Callers ⁵Time ⁶Flame ⁷Count ⁸Diff ⁹Proj ");
    assert_contains(screen("9 <size:60x16>"), "[⁹Pro]");
    assert_contains(screen("U <size:60x16>"), "[Mem]");
    must("rm -r traces");
    assert_contains(tab_row(""), tabs);
}

Test(panes, keep_the_selected_function)
{
    static const char *const keys[] = {"2", "3", "4", "6 enter", "7", "1 2", "6 8 3"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_contains(cursor_row(screen(formatted("f post enter %s", keys[i]))), "<Post>");
}

Test(panes, go_back_to_where_you_were)
{
    static const char *const detours[] = {"enter esc",  "enter k enter esc esc",
                                          "5 esc",      "/escape enter esc",
                                          "/esca esc",  "u esc",
                                          "z esc",      "tab tab tab backspace",
                                          "o esc",      "T 1ms..5ms enter esc",
                                          "t enter esc"};
    const char *before = screen("3 j j");
    for (size_t i = 0; i < sizeof detours / sizeof *detours; i++)
        cr_assert_str_eq(screen(formatted("3 j j %s", detours[i])), before, "after %s", detours[i]);
}

Test(panes, keep_the_selection_through_a_resize)
{
    assert_contains(screen("2 jjj <size:59x16>"), "needs 60x16");
    cr_assert_str_eq(screen("2 jjj <size:20x5> <size:200x60> <size:80x24>"), screen("2 jjj"));
}

Test(panes, o_steps_through_the_slowest_calls)
{
    assert_lacks(screen("f handle_r enter o"), "slowest");
    assert_contains(screen("f handle_r enter o o o"), "call 3 of the");
    cr_assert_str_eq(screen("f handle_r enter o o esc"), screen("f handle_r enter o"));
}

Test(panes, share_the_filters)
{
    const char *filtered = screen("/^PARSE|^walk enter 2");
    assert_contains(filtered, "/^PARSE|^walk");
    assert_contains(filtered, "walk_template");
    assert_lacks(filtered, "parse_headers");
    assert_contains(screen("3 /^escape enter"), "handle_request");
    assert_contains(screen("2 /( enter"), "missing closing parenthesis");
    assert_contains(screen("2 /nothing enter"), "Nothing here matches /nothing/");

    const char *one_thread = screen("t worker-1 enter f handle_r enter");
    assert_contains(one_thread, "1 of 3 threads");
    assert_contains(cursor_row(one_thread), " 100 ");
    assert_contains(cursor_row(screen("t worker-1 enter C f handle_r enter")), " 200 ");

    const char *early = screen("2 T ..500us enter");
    assert_contains(early, "load_config");
    assert_lacks(early, "parse_headers");
    assert_contains(screen("T 5ms..1ms enter"), "ends before it starts");
}

Test(panes, sort_by_any_column)
{
    assert_contains(cursor_row(screen("2")), "parse_headers");
    assert_contains(cursor_row(screen("2 s blocked enter")), "supervise");
    assert_contains(cursor_row(screen("2 s total enter")), "handle_request");
    assert_contains(cursor_row(screen("2 s name enter S")), "翻訳する");
}

Test(panes, all_go_by_one_measure)
{
    static const struct {
        const char *keys, *header, *function, *share, *amount;
    } measures[] = {{"", "by CPU time", "parse_headers", "62.6%", "45.4 ms"},
                    {"v", "by blocked time", "supervise", "75.0%", "60.0 ms"},
                    {"V wall enter", "by wall time", "parse_headers", "29.8%", "45.4 ms"}};
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        for (const char *pane = "2346"; *pane; pane++) {
            const char *shown = screen(
                formatted("%s f %s enter %c", measures[i].keys, measures[i].function, *pane));
            assert_contains(shown, measures[i].header);
            assert_contains(*pane == '6' ? shown : cursor_row(shown), measures[i].share);
            assert_contains(*pane == '6' ? shown : cursor_row(shown), measures[i].amount);
        }
    }
    assert_contains(screen("v"), "Hot path by blocked time");
    assert_contains(screen("V instr enter 3"), "by instructions");
}

Test(panes, answer_the_mouse)
{
    cr_assert_str_eq(screen("<click:12,1> <click:50,5>"), screen("2 jj"));
    cr_assert_str_eq(screen("2 <wheel-down:50,5>"), screen("2 jjj"));
    cr_assert_str_eq(screen("2 <click:50,4> <double-click:50,4>"), screen("2 j enter"));
}

Test(panes, show_waiting_and_time_per_unit)
{
    assert_contains(screen("f read_from enter i"), "blocked 20.0 ms");
    assert_contains(screen("f read_from enter o i"), "One call");
    assert_contains(screen("f render enter"), "ns a unit, over 20.6k units");
}

Test(panes, show_the_full_name_on_one_key)
{
    assert_contains(screen("f post enter i"), "match<http::Post>(std::basic_string_view<char,");
}

Test(panes, run_any_action_from_the_palette)
{
    cr_assert_str_eq(screen("3 :bottom enter"), screen("3 u"));
    cr_assert_str_eq(screen(":flame enter"), screen("6"));
}

Test(panes, tell_called_more_from_slower)
{
    assert_contains(screen("8"), "no earlier run");
    write_earlier_report();
    assert_contains(cursor_row(screen("8 c before.json enter /parse enter")), "slower per call");
    assert_contains(cursor_row(screen("8 c before.json enter /escape enter")), "called more");
    assert_contains(screen("8 c absent.json enter"), "No such file");
}

Test(panes, say_that_diff_compares_whole_runs)
{
    write_earlier_report();
    const char *note = "the time range and threads do not apply here";
    assert_lacks(screen("8 c before.json enter"), note);
    assert_contains(screen("8 c before.json enter T 1ms..5ms enter <size:60x16>"), note);
    assert_contains(screen("8 c before.json enter t worker-1 enter"), note);
}

Test(panes, compare_with_the_run_before_or_any_other)
{
    write_file("repeat.c", "#include <stdlib.h>\n"
                           "__attribute__((noinline)) void step(void) { __asm__(\"\"); }\n"
                           "int main(int c, char **v) { for (c = atoi(v[1]); c--;) step(); }\n");
    must("mkdir .callsight && callsight cc gcc -O1 -o repeat repeat.c && "
         "for count in 10 20 80; do callsight run -- ./repeat $count || exit 1; done");
    const char *latest = screen("8 /step enter");
    assert_contains(latest, "run 3");
    assert_contains(latest, "Against run 2");
    assert_contains(latest, "calls 20 → 80");
    assert_contains(screen("8 /step enter c down down enter"), "calls 10 → 80");
}

Test(panes, are_ascii_outside_utf8)
{
    must("for key in 1 2 3 4 5 6 7 8 9 '?' :; do LC_ALL=C callsight browse --screenshot --keys "
         "\"$key\" >screen"
         " && ! LC_ALL=C grep '[^ -~]' screen || exit 1; done");
    assert_contains(must("LC_ALL=C callsight browse --screenshot --keys 3"),
                    ">98.9% #######  71.6 ms   0.0%      2  v serve");
}

Test(panes, tell_folded_calls_from_waiting_in_ascii)
{
    const char *timeline = must("LC_ALL=C callsight browse --screenshot --size 160x48 --keys 5");
    assert_contains(timeline, "::::");
    assert_contains(timeline, ".... blocked");
}

Test(panes, show_a_sampled_profile_as_such)
{
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_SAMPLED, &error);
    WriterThread *thread = trace_writer_thread(writer, 1, 1, "main");
    trace_write_event(thread, 0, EVENT_INHERIT,
                      trace_writer_function(writer, &(Function){.name = "spin"}));
    trace_write_mark(thread, 1000, &(Mark){MARK_SAMPLE, .amount = 37});
    trace_write_exit(thread, 1000);
    cr_assert(trace_writer_finish(writer, &error));
    for (const char *key = "23"; *key; key++) {
        const char *shown = screen(formatted("%c", *key));
        assert_contains(shown, "sampled: 37 samples");
        assert_contains(cursor_row(shown), " 37 ");
        assert_lacks(shown, "calls ");
        assert_lacks(shown, "p99");
        assert_lacks(shown, "slow");
    }
    assert_contains(screen("5 i"), "A run of samples");
}

/* 200 calls of 1 us, and then one of `slow_ns` that is preempted or not. */
static uint64_t write_calls(TraceWriter *writer, const char *name, uint64_t ns, uint64_t slow_ns,
                            bool is_preempted)
{
    WriterThread *thread = trace_writer_thread(writer, 1, 1, "main");
    WriterSite site = trace_writer_function(writer, &(Function){.name = name});
    for (int i = 0; i < 200; i++) {
        trace_write_enter(thread, ns, site);
        trace_write_exit(thread, ns += 1000);
    }
    trace_write_enter(thread, ns, site);
    if (is_preempted)
        trace_write_mark(thread, ns + slow_ns - 10,
                         &(Mark){MARK_PREEMPTED, .amount = slow_ns - 20});
    trace_write_exit(thread, ns + slow_ns);
    return ns + slow_ns;
}

Test(panes, put_preempted_calls_after_those_that_were_slow)
{
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
    uint64_t ns = write_calls(writer, "unlucky", 0, 9000000, true);
    ns = write_calls(writer, "unlucky_too", ns, 8000000, true);
    write_calls(writer, "slow", ns, 2000000, false);
    cr_assert(trace_writer_finish(writer, &error));
    const char *overview = screen("");
    assert_contains(cursor_row(overview), "slow took 2.00 ms once;");
    assert_contains(overview, "unlucky took 9.00 ms once, preempted;");
    assert_lacks(overview, "unlucky_too took");
}

Test(panes, say_where_a_program_crashed)
{
    must("callsight cc gcc -O1 -o probe '%s' && ! callsight run -- ./probe",
         shared_path("probes/segv.c"));
    assert_contains(cursor_row(screen("")), "SIGSEGV, inside die");
}

Test(panes, explain_what_a_capture_cannot_show)
{
    const char *options = formatted("'%s' --exe '%s'", shared_path("recorded/summary2-x86_64"),
                                    shared_path("recorded/bin/x86_64"));
    assert_contains(screen_after("3", options), "keeps only totals per function");
    assert_contains(screen_after("7", options), "No counters were recorded");
}

Test(panes, fit_the_counters_in_60_columns)
{
    assert_contains(screen("7 <size:60x16>"), " a call\n");
}

Test(panes, say_why_counters_that_were_asked_for_are_missing)
{
    write_file("app.c", "int main(void) { return 0; }\n");
    write_file("trace.config", "counter page-faults\ncounter-func main\n");
    must("rm -r traces && callsight cc gcc -o app app.c && callsight counters --exe app && "
         "callsight cc gcc -O1 -g -o app app.c && TRACE_ENABLE=1 ./app");
    assert_contains(screen("7"), "The counter map is from another build");
}

Test(panes, open_a_file_of_folded_stacks)
{
    write_file("stacks.txt", "main;parse 300\nmain;print 100\n");
    const char *tree = screen_after("3 j", "stacks.txt");
    assert_contains(cursor_row(tree), "75.0%");
    assert_contains(cursor_row(tree), "parse");
    assert_lacks(tree, "slow");
}

Test(panes, explain_a_damaged_trace)
{
    must("rm traces/*; echo rubbish that is long enough for a header >traces/trace.1.1.0.bin");
    assert_contains(screen("2"), "trace.1.1.0.bin");
}

Test(panes, open_the_rare_slow_call_within_five_keys)
{
    /* Slower than a busy machine makes any other. */
    must("sed 's/usleep(20000)/usleep(300000)/' '%s' >probe.c", shared_path("probes/rare_slow.c"));
    must("callsight cc gcc -O1 -o probe probe.c && callsight run -- ./probe");
    const char *timeline = screen("enter");
    assert_contains(timeline, "⁵Time]");
    assert_contains(timeline, "request");
    assert_contains(timeline, "slow_path");
}
