#include "tests/support/support.h"

SANDBOX_SUITE(analyze);

static void record_probe(const char *name)
{
    must("callsight cc --hooks source gcc -O2 -pthread %s/%s.c -o program",
         repository_path("tests/runtime/probes"), name);
    shell("TRACE_ENABLE=1 ./program");
}

static void expect_refusal(const char *arguments, int status, const char *advice)
{
    Outcome outcome = shell("callsight %s", arguments);
    cr_expect_eq(outcome.status, status, "`%s` exited with %d", arguments, outcome.status);
    cr_expect_str_empty(outcome.out);
    cr_expect_eq(strchr(outcome.err, '\n'), strrchr(outcome.err, '\n'), "%s", outcome.err);
    assert_contains(outcome.err, advice);
}

Test(analyze, every_text_format_tells_the_same_calls)
{
    record_probe("basic");
    const char *text = must("callsight analyze");
    assert_contains(text, "events=2222 threads=1 functions=4 span=");
    must("callsight analyze | grep -E '^ +1000 .* leaf \\(.*basic.c:9\\)'");
    cr_assert_str_eq(must("callsight analyze --format folded | cut -d' ' -f1"),
                     "main\nmain;outer\nmain;outer;middle\nmain;outer;middle;leaf\n");
    must("callsight analyze --format callers | grep -E '^ +100 .* middle <- outer \\(.*:22\\)'");
    must("callsight analyze --format tree | grep -E ' 1000 {8}leaf$'");
}

Test(analyze, a_cut_report_says_so)
{
    record_probe("basic");
    const cJSON *report = parse_json(must("callsight analyze --format json --top 1 --sort calls"));
    cr_assert_eq(number_in(report, "rows_omitted"), 3);
    cr_assert_eq(row_number(report, "leaf", "calls"), 1000);
    assert_contains(shell("callsight analyze --filter absent").err, "matches none of the 4");
}

Test(analyze, a_deep_open_stack_is_shown_briefly)
{
    record_probe("stack_overflow");
    assert_contains(must("callsight analyze"), "main > outer > runaway x");
}

Test(analyze, a_failed_report_leaves_the_old_file)
{
    record_probe("basic");
    must("TRACE_ENABLE=1 TRACE_MODE=summary TRACE_DIR=totals ./program");
    write_file("report", "old");
    expect_refusal("analyze totals --format folded --out report", 1, "--mode tree");
    cr_assert_str_eq(read_file("report"), "old");
    cr_assert_neq(shell("callsight analyze >/dev/full").status, 0);
}

Test(analyze, bad_input_gets_one_line_with_the_next_step)
{
    expect_refusal("analyze", 1, "callsight run");
    expect_refusal("analyse", 2, "did you mean analyze?");
    expect_refusal("analyze --fromat json", 2, "did you mean --format?");
    expect_refusal("analyze --format xml", 2, "folded");
    expect_refusal("analyze --top -1", 2, "whole number");
    expect_refusal("analyze --top", 2, "--top N");
    expect_refusal("analyze a b", 2, "unexpected argument 'b'");
    expect_refusal("analyze --from 2s --to 1s", 2, "later than --from");
    expect_refusal("analyze --filter '('", 2, "backslash");
    record_probe("basic");
    expect_refusal("analyze --thread nobody", 1, "program");
    expect_refusal("analyze --out missing/report", 1, "folder that you can write to");
}

Test(analyze, without_a_terminal_the_bare_command_prints_its_usage)
{
    assert_contains(shell("callsight").out, "usage: callsight");
}

Test(analyze, a_percentage_may_have_its_sign)
{
    write_file("old.json", "{\"rows\": [{\"function\": \"f\", \"self_ms\": 100}]}");
    write_file("new.json", "{\"rows\": [{\"function\": \"f\", \"self_ms\": 107}]}");
    cr_assert_eq(shell("callsight diff old.json new.json --fail-over 5%%").status, 1);
    cr_assert_eq(shell("callsight diff old.json new.json --fail-over 10%%").status, 0);
}
