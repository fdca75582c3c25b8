/* Traces of the real runtime, converted to version 2 and read back. */
#include "tests/support/support.h"

SANDBOX_SUITE(convert);

static void record(const char *settings, const char *arguments)
{
    must("test -f calls || callsight cc --hooks source gcc -O1 -pthread '%s' -o calls",
         repository_path("tests/cli/reading/calls.c"));
    shell("TRACE_ENABLE=1 %s ./calls %s", settings, arguments);
}

/* Returns what convert printed. */
static const char *convert_with_same(const char *field, const char *other_field)
{
    const char *said = must("callsight convert traces --to 2 --out old");
    const cJSON *before = analyze_json("traces"), *after = analyze_json("old --exe calls"), *row;
    cr_assert_gt(cJSON_GetArraySize(json_member(before, "rows")), 0);
    cJSON_ArrayForEach(row, json_member(before, "rows"))
    {
        const char *name = string_in(row, "function");
        if (number_in(row, "calls") == 0)
            continue;
        cr_assert_eq(row_number(after, name, field), number_in(row, field), "%s", name);
        cr_assert_float_eq(row_number(after, name, other_field), number_in(row, other_field), 1e-9,
                           "%s", name);
    }
    cr_assert_eq(number_in(after, "unmatched_exits"), 0);
    return said;
}

Test(convert, keeps_counts_times_and_callers_of_events)
{
    record("", "40000 jump");
    const char *said = convert_with_same("calls", "self_ms");
    assert_contains(said, "Wrote 240005 calls as 2 version 2 files");
    assert_contains(said, "thread names");
    assert_contains(said, "left by a jump");
    cr_assert_str_eq(must("callsight analyze old --exe calls --format callers | grep '<-'"),
                     must("callsight analyze traces --format callers | grep '<-'"));
    /* The layout that other readers rely on: the header, then 32 bytes an event. */
    cr_assert_str_eq(must("cat old/*.bin | wc -c"), formatted("%d\n", 2 * 80 + 240005 * 2 * 32));
    cr_assert_str_eq(must("cat old/*.bin | od -An -j8 -N12 -tu4 | xargs"), "2 32 80\n");
}

Test(convert, leaves_the_calls_of_a_killed_program_open)
{
    record("", "10 kill");
    convert_with_same("calls", "unfinished");
    cr_assert_eq(number_in(analyze_json("old --exe calls"), "unclosed_enters"), 2);
}

Test(convert, keeps_the_bounds_that_were_reached)
{
    record("TRACE_MAX=1000", "10000");
    convert_with_same("calls", "unfinished");
    cr_assert(has_notice(analyze_json("old --exe calls"), "TRACE_MAX=1000"));

    must("rm -r traces");
    record("TRACE_MAX_MB=2 TRACE_FULL=wrap", "100000");
    assert_contains(convert_with_same("calls", "unfinished"), "entered before the record began");
    cr_assert(has_notice(analyze_json("old --exe calls"), "wrapped"));
}

Test(convert, writes_totals_as_summary_files)
{
    record("TRACE_MODE=tree", "1000");
    assert_contains(convert_with_same("calls", "incl_ms"), "call paths");
    const cJSON *report = analyze_json("old --exe calls");
    cr_assert_str_eq(string_in(report, "mode"), "summary");
    cr_assert_eq(row_number(report, "leaf", "calls"), 4001);
}

Test(convert, gives_no_wrong_name_to_another_programs_functions)
{
    record("", "10");
    write_file("other.c", "static void mine(void) {}\nint main(void) { mine(); }\n");
    must("callsight cc --hooks source gcc other.c -o other && TRACE_ENABLE=1 ./other");
    assert_contains(must("callsight convert --to 2 --out old"), "2 have made-up addresses");
    assert_contains(read_file("old/callsight.names"), "\tmine\tother.c:1\n");
    const cJSON *report = analyze_json("old --exe calls");
    cr_assert_eq(number_in(report, "functions"), 6);
    cr_assert_eq(row_number(report, "main", "calls"), 1);
}

static void expect_refusal(const char *arguments, const char *reason)
{
    Outcome outcome = shell("callsight convert %s", arguments);
    cr_assert_neq(outcome.status, 0);
    assert_contains(outcome.err, reason);
}

Test(convert, refuses_to_lose_a_trace)
{
    record("", "10");
    must("cp -r traces kept && ln -s traces alias");
    expect_refusal("traces --to 2 --out alias --force", "is being converted");
    expect_refusal("traces --to 2 --out kept", "already holds a trace");
    expect_refusal("traces --to 2", "--out");
    expect_refusal("traces --to 1 --out new", "--to");
    expect_refusal("absent --to 2 --out new", "no trace files in absent");
    must("diff -r traces kept && test ! -e new");
    must("callsight convert traces --to 2 --out kept --force");
    cr_assert_eq(row_number(analyze_json("kept --exe calls"), "step", "calls"), 20);
}
