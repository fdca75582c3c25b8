/* `callsight import` on real recordings, and on our own exports. */
#include "tests/support/support.h"

SANDBOX_SUITE(import);

static const char *import_recording(const char *name)
{
    return must("callsight import %s", shared_path(formatted("intel-pt/%s", name)));
}

static const char *paths(void)
{
    return formatted("\n%s", must("callsight analyze --format folded"));
}

static const char *timeline(void)
{
    return must("LC_ALL=C callsight browse --pane timeline --screenshot --size 160x30");
}

Test(import, a_whole_process_has_its_known_counts)
{
    const char *said = import_recording("hello_world.txt.gz");
    assert_contains(said, "717 calls");
    assert_contains(said, "141 gaps");
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(row_number(report, "strcmp", "calls"), 179);
    cr_assert_eq(row_number(report, "do_lookup_x", "calls"), 94);
    cr_assert_eq(row_number(report, "[untraced]", "calls"), 141);
    cr_assert_gt(row_number(report, "malloc", "calls"), 0);
    cr_assert_eq(row_number(report, "malloc", "calls"), row_number(report, "malloc@plt", "calls"));
    cr_assert_eq(number_in(report, "unmatched_exits"), 0);
    assert_contains(paths(), "\n_start;__libc_start_main;main;fwrite");
    assert_lacks(paths(), "@plt;malloc");
}

Test(import, the_kernel_nests_in_a_stack_that_is_learnt_later)
{
    import_recording("page_fault.txt");
    assert_contains(paths(), "\n_dl_catch_exception;_fini;asm_exc_page_fault;exc_page_fault;"
                             "do_user_addr_fault;handle_mm_fault ");
    const cJSON *report = analyze_json("traces");
    cr_assert(has_notice(report, "1 decoder error"));
    cr_assert_eq(row_number(report, "_dl_catch_exception", "calls"), 0);
    const char *screen = timeline();
    static const char *const rows[] = {"_dl_catch_exception", "_fini",
                                       "asm_exc_page_fault",  "exc_page_fault",
                                       "do_user_addr_fault",  "handle_mm_fault"};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        screen = strstr(strchr(screen, '\n'), rows[i]);
        cr_assert_not_null(screen, "%s is not below its caller", rows[i]);
    }
}

Test(import, the_stack_recovers_from_decoder_errors)
{
    import_recording("decode_error.txt");
    const cJSON *report = analyze_json("traces");
    cr_assert(has_notice(report, "2 decoder errors"));
    cr_assert_eq(row_number(report, "__memmove_avx_unaligned_erms", "calls"), 7);
    assert_contains(paths(), "\nitch_bbo::book::Book::delete_order;remove_leaf_kv;"
                             "merge_tracking_child_edge;_int_free 119\n");
}

static void assert_same_rows(const cJSON *original, const cJSON *imported, const char *field)
{
    const cJSON *rows = json_member(original, "rows"), *row;
    cr_assert_gt(cJSON_GetArraySize(rows), 3);
    cJSON_ArrayForEach(row, rows)
    {
        const char *name = string_in(row, "function");
        cr_assert_eq(row_number(imported, name, field), number_in(row, field), "%s", name);
    }
}

Test(import, our_own_exports_come_back_with_the_same_self_times)
{
    write_file("a.c", "#include <setjmp.h>\n"
                      "jmp_buf back;\n"
                      "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                      "void fail(void) { longjmp(back, 1); }\n"
                      "void try(void) { if (!setjmp(back)) fail(); }\n"
                      "int main(void) { try(); return fib(15) != 610; }\n");
    must("callsight cc --hooks source gcc a.c -o a && callsight run -- ./a");
    const cJSON *original = analyze_json("traces");
    must("callsight analyze --format folded | callsight import - --out folded");
    assert_same_rows(original, analyze_json("folded"), "self_ms");
    must("callsight analyze --format chrome | gzip | callsight import - --out chrome");
    const cJSON *chrome = analyze_json("chrome");
    assert_same_rows(original, chrome, "self_ms");
    assert_same_rows(original, chrome, "calls");
    assert_same_rows(original, chrome, "unfinished");
}

Test(import, a_branch_trace_survives_both_exports)
{
    import_recording("page_fault.txt");
    const cJSON *original = analyze_json("traces");
    must("callsight analyze --format folded | callsight import - --out folded");
    assert_same_rows(original, analyze_json("folded"), "self_ms");
    must("callsight analyze --format chrome | callsight import - --out chrome");
    assert_same_rows(original, analyze_json("chrome"), "self_ms");
    assert_same_rows(original, analyze_json("chrome"), "calls");
}

Test(import, shares_are_those_of_perf_report_whichever_fields_are_printed)
{
    /* The faults are the program's own, since perf lists code without symbols by address. */
    write_file("a.c", "#include <sys/prctl.h>\n"
                      "char pages[12000][4096];\n"
                      "void few(void) { for (int i = 0; i < 2000; i++) pages[i][0] = 1; }\n"
                      "void many(void) { for (int i = 2000; i < 12000; i++) pages[i][0] = 1; }\n"
                      "int main(void) { prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); few(); many(); }\n");
    must("gcc a.c -o 'pool 7'");
    /* perf changes the period of page faults from one sample to the next. */
    Outcome recorded = shell("perf record -q -N -g -e page-faults:u './pool 7'");
    if (recorded.status)
        cr_skip_test("perf cannot record here: %s", recorded.err);
    double wanted = strtod(must("perf report -q --no-children -g none -s sym --stdio"), NULL);
    static const char *const choices[] = {"+pid",  "comm,tid,period,ip,sym", "period,ip,sym,dso",
                                          "+misc", "+insn,+insnlen",         "period,ip,sym,insn"};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        must("perf script -F %s | callsight import -", choices[i]);
        const cJSON *report = analyze_json("traces");
        cr_assert_not(has_notice(report, "could not be read"));
        cr_assert_float_eq(100 * number_in(json_member(report, "rows")->child, "self_share"),
                           wanted, 0.5, "%s", choices[i]);
    }
}

Test(import, overloads_stay_apart_as_in_perf_report)
{
    write_file("a.cpp", "#include <sys/prctl.h>\n"
                        "char pages[400][4096];\n"
                        "void touch(int n) { while (n--) pages[n][0] = 1; }\n"
                        "void touch(long n) { while (n--) pages[100 + n][0] = 1; }\n"
                        "int main() { prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);\n"
                        "    touch(100); touch(300L); }\n");
    must("g++ a.cpp -o app");
    Outcome recorded = shell("perf record -q -N -c 1 -e page-faults:u sh -c './app; ./app'");
    if (recorded.status)
        cr_skip_test("perf cannot record here: %s", recorded.err);
    const cJSON *report = analyze_json("perf.data");
    double few = row_number(report, "touch(int)", "self_samples");
    double many = row_number(report, "touch(long)", "self_samples");
    cr_assert(few > 0 && many > few);
    must("perf script | callsight import -");
    const cJSON *row = json_member(analyze_json("traces --filter '^touch'"), "rows")->child;
    cr_assert_eq(number_in(row, "self_samples"), many);
    cr_assert_eq(number_in(row->next, "self_samples"), few);
    cr_assert_null(row->next->next);
    assert_contains(string_in(row, "location"), "app+0x...");
}

Test(import, folded_stacks_of_unequal_samples_go_by_their_weight)
{
    write_file("perf.txt", "a 1 1.1: 10 cpu-clock: 1 f (a)\na 1 1.2: 10 cpu-clock: 1 f (a)\n"
                           "a 1 1.3: 5 cpu-clock: 1 f (a)\na 1 1.4: 75 cpu-clock: 1 g (a)\n");
    must("callsight import perf.txt");
    cr_assert_str_eq(paths(), "\ng 3\nf 1\n");
    cr_assert_str_eq(must("callsight analyze --format folded --measure samples"), "f 3\ng 1\n");
    cr_assert_eq(row_number(analyze_json("traces"), "g", "self_share"), 0.75);
}

Test(import, a_time_trace_of_clang_adds_up_to_the_compile)
{
    write_file("a.c", "#include <stdio.h>\nint main(void) { return puts(\"\"); }\n");
    must("clang -c -ftime-trace -ftime-trace-granularity=0 a.c && callsight import a.json");
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(row_number(report, "Source /usr/include/stdio.h", "calls"), 1);
    cr_assert_float_eq(number_in(report, "traced_ms"),
                       row_number(report, "ExecuteCompiler", "incl_ms"), 0.01);
}

Test(import, a_sampled_profile_stays_one)
{
    write_file("stacks", "main;a 3\nmain;a;b 1\nmain;c 40\n");
    must("callsight import stacks && callsight analyze --format json --out sampled.json");
    must("callsight analyze --format chrome | callsight import - --out again");
    assert_same_rows(analyze_json("traces"), analyze_json("again"), "self_samples");
    static const char *const formats[] = {"text", "tree", "callers", "svg", "chrome", "perfetto"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        must("callsight analyze --format %s | grep -a sampled", formats[i]);
    must("callsight analyze --format html >page && grep -q '\"samples\": *44' page");
    must("! grep -E '\"(p50|calls)\": *[0-9]' page");
    must("callsight import stacks --unit us && callsight analyze --format json --out timed.json");
    Outcome mixed = shell("callsight diff sampled.json timed.json");
    cr_assert_neq(mixed.status, 0);
    assert_contains(mixed.err, "is sampled");
}

Test(import, browse_opens_a_file_and_no_pane_counts_calls_in_samples)
{
    must("for i in $(seq 300); do echo 'main;a;b 1'; echo 'main;c 2'; done >stacks");
    static const char *const panes[] = {"overview", "functions", "tree",
                                        "callers",  "timeline",  "flame"};
    for (size_t i = 0; i < sizeof panes / sizeof *panes; i++) {
        const char *screen = must(
            "TMPDIR=. LC_ALL=C.UTF-8 callsight browse stacks --screenshot --size 140x40 --pane %s",
            panes[i]);
        assert_contains(screen, "sampled: 900 samples");
        static const char *const figures[] = {"p50", "typical", "×", "00 calls"};
        for (size_t j = 0; j < sizeof figures / sizeof *figures; j++)
            assert_lacks(screen, figures[j]);
    }
    cr_assert_str_eq(must("ls -A | grep -e traces -e callsight- || true"), "");
}

Test(import, a_branch_trace_shows_nanoseconds_and_explains_its_gaps)
{
    must("callsight import '%s'", shared_path("intel-pt/page_fault.txt"));
    assert_contains(must("callsight analyze"), "0.000224    0.000224");
    assert_contains(must("callsight analyze --format tree"), "0.000224     0.000224");
    assert_contains(must("callsight analyze --format callers"), "0.000224  [untraced] <-");
    const char *overview =
        must("callsight browse --screenshot '%s'", shared_path("intel-pt/hello_world.txt.gz"));
    assert_contains(overview, "[untraced] has 64.1% of the time: gaps in the trace");
    assert_lacks(overview, "x exclude");
}

Test(import, samples_are_counted_by_caller_and_named_in_the_timeline)
{
    must("for top in early late; do for i in $(seq 200); do echo \"main;$top;a 2\"; "
         "echo \"main;b$i 1\"; done; done | callsight import - --unit samples");
    assert_contains(must("callsight analyze --format callers"), "33.3%         400  early <- main");
    const char *timeline = must("callsight browse --screenshot --pane timeline");
    assert_contains(timeline, " early ");
    assert_contains(timeline, " late ");
}

Test(import, what_is_refused_is_named_and_costs_nothing)
{
    write_file("stacks", "main;a 3000\n");
    write_file("letter.txt", "Dear reader,\nthis is no profile.\n");
    write_file("report.json", "{\"rows\": []}");
    write_file("nothing", "");
    write_file("stacks.xz", "\3757zXZ\nmain;a 3\nmain;b 4\n");
    must("callsight import stacks && gzip <stacks | head -c 12 >cut.gz");
    static const char *const refusals[][2] = {
        {"letter.txt", "letter.txt is of no known kind"},
        {"report.json", "report.json holds no events"},
        {"nothing", "nothing is empty"},
        {"cut.gz", "the gzip data of cut.gz is damaged"},
        {"stacks.xz", "`xz -dc FILE | callsight import -`"},
        {"missing", "cannot read missing"},
        {"traces", "traces is a folder"},
        {"traces/trace.*.bin", "is a file of a callsight trace"},
        {"--kind branches letter.txt", "2 lines could not be read; the first is line 1: Dear"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        Outcome outcome = shell("callsight import %s", refusals[i][0]);
        cr_assert_eq(outcome.status, 1);
        assert_contains(outcome.err, refusals[i][1]);
    }
    cr_assert_str_eq(paths(), "\nmain;a 3000\n");
}

Test(import, a_signal_leaves_the_earlier_trace)
{
    write_file("stacks", "main;a 3000\n");
    must("callsight import stacks && ls -A traces >before");
    Outcome stopped = shell("yes 'main;b 500' | callsight import - & "
                            "while ls -A traces | cmp -s - before; do sleep 0.01; done; "
                            "kill $!; wait $!");
    cr_assert_eq(stopped.status, 143);
    wait_until("ls -A traces | cmp - before"); /* a process of its own tidies after the kill */
    cr_assert_str_eq(paths(), "\nmain;a 3000\n");
}
