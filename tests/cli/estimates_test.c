/* A default run has exact, counted and sampled rows, and every report says which is which. */
#include "tests/cli/one_cpu_support.h"
#include "tests/support/support.h"

SANDBOX_SUITE(estimates);

static const char program[] =
    "#include <stdio.h>\n"
    "#include <time.h>\n"
    "volatile unsigned sink;\n"
    "char text[64];\n"
    "__attribute__((noinline)) void tiny(void) {\n"
    "    for (int i = 0; i < 20; i++) sink = sink * 3 + 1;\n" /* line 6 */
    "}\n"
    "__attribute__((noinline)) void format(void) {\n"
    "    for (int i = 0; i < 300000; i++) snprintf(text, sizeof text, \"%g\", i * 0.37);\n"
    "}\n"
    "int main(void) {\n"
    "    for (int i = 0; i < 5000000; i++) tiny();\n"
    "    format();\n"
    "    return 0;\n"
    "}\n";

static void assert_line(const char *command, const char *pattern)
{
    cr_expect_eq(shell("callsight %s | grep -Eq -- '%s'", command, pattern).status, 0,
                 "no line like %s in:\n%s", pattern, must("callsight %s | head -40", command));
}

Test(estimates, are_marked_in_every_report_and_pane)
{
    write_file("app.c", program);
    must("callsight cc gcc -O2 -g app.c -o app");
    stay_on_one_cpu();
    must("callsight run --format json --top 0 --out base.json ./app");
    const cJSON *report = parse_json(must("cat base.json"));
    cr_assert_str_eq(string_in(find_row(report, "format"), "timing"), "exact");
    const cJSON *tiny = find_row(report, "tiny"), *library = find_row(report, "snprintf");
    cr_assert_str_eq(string_in(tiny, "timing"), "counted");
    cr_assert_eq(number_in(tiny, "calls"), 5000000);
    cr_assert_eq(number_in(tiny, "timed_calls") + number_in(tiny, "counted_calls"), 5000000);
    cr_assert_gt(number_in(tiny, "self_error_ms"), 0);
    cr_assert_str_eq(string_in(library, "timing"), "sampled");
    cr_assert_str_eq(string_in(library, "kind"), "library");
    cr_assert(cJSON_IsNull(cJSON_GetObjectItem(library, "calls")));

    assert_line("analyze", "^ *~[0-9.]+% .* 5000000  tiny");
    assert_line("analyze", formatted("tiny .*first %.0f calls", number_in(tiny, "timed_calls")));
    assert_line("analyze", "^ *- .* snprintf .*\\[sampled\\]");
    assert_line("analyze --format tree", "^ *~[0-9.]+% .* ~5000000 +tiny");
    assert_line("analyze --format callers", "~5000000 .* tiny <- main .*\\[counted\\]");
    assert_line("analyze --format csv", "^\"snprintf\",\"[^\"]*\",,,.*,sampled,library,");
    assert_line("analyze --format svg", "<title>tiny \\(~");
    assert_line("analyze --format html", "\"estimate\": ?\"times from");
    assert_line("analyze --format lines", "app.c:6  tiny");
    assert_line("analyze --format lines", "app.c:9  snprintf, called here");
    assert_line("calls -f tiny --slowest 1", "^! tiny .* only its first");
    double inside_format_ms =
        row_number(report, "main", "incl_ms") - row_number(report, "format", "incl_ms") / 2;
    assert_line(formatted("analyze --to %.0fms", inside_format_ms), " >[0-9]+  tiny");
    for (int pane = 1; pane <= 3; pane++)
        assert_line(formatted("browse --screenshot --size 120x30 --keys %d", pane), "~.*tiny");

    must("callsight run --overhead off --format json --top 0 --out timed.json ./app");
    const cJSON *diff =
        parse_json(must("callsight diff base.json timed.json --key cpu_ms --format json"));
    cr_assert_str_eq(string_in(find_row(diff, "tiny"), "cause"), "no change: timed differently");
}
