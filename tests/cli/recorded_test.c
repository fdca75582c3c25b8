/* The traces that callsight 0.3 to 0.5 wrote give the figures that its analyzer gave. */
#include "engine/base/files.h"
#include "tests/support/support.h"

#include <math.h>

SANDBOX_SUITE(recorded);

static const char *binary_of(const char *kind)
{
    const char *machine = strrchr(kind, '-') + 1;
    return shared_path(formatted("recorded/bin/%s%s", machine,
                                 string_equal(kind, "events1-x86_64") ? "-nopie" : ""));
}

/* Within 0.1%, or 2 ns a call. */
static void expect_time(const char *kind, const cJSON *ours, const cJSON *theirs, const char *field,
                        double calls)
{
    double expected = number_in(theirs, field), found = number_in(ours, field);
    double ns = string_ends_with(field, "_ms") ? 1e-6 : 1;
    cr_assert_leq(fabs(found - expected), fmax(expected * 0.001, 2 * calls * ns),
                  "%s: %s is %f, not %f", kind, field, found, expected);
}

static void expect_same(const char *kind, const cJSON *ours, const cJSON *theirs, const char *field)
{
    cr_assert(cJSON_Compare(json_member(ours, field), json_member(theirs, field), true),
              "%s: %s differs", kind, field);
}

static void expect_row(const char *kind, const cJSON *report, const cJSON *theirs)
{
    const cJSON *ours = find_row(report, string_in(theirs, "function"));
    cr_assert(ours, "%s lacks %s", kind, string_in(theirs, "function"));
    expect_same(kind, ours, theirs, "calls");
    expect_same(kind, ours, theirs, "location");
    expect_time(kind, ours, theirs, "incl_ms", number_in(theirs, "calls"));
    expect_time(kind, ours, theirs, "self_ms", number_in(theirs, "calls"));
    expect_time(kind, ours, theirs, "min_ns", 1);
    expect_time(kind, ours, theirs, "max_ns", 1);
    const cJSON *counter;
    cJSON_ArrayForEach(counter, cJSON_GetObjectItem(theirs, "counters"))
    {
        const cJSON *counted = json_member(json_member(ours, "counters"), counter->string);
        expect_same(kind, counted, counter, "calls");
        expect_same(kind, counted, counter, "total");
        expect_same(kind, counted, counter, "self");
    }
}

static void expect_report(const char *kind, const char *folder)
{
    static const char *const fields[] = {"events", "threads", "unmatched_exits", "unclosed_enters",
                                         "mode",   "hook_ns", "counter_events",  "counter_read_ns"};
    const cJSON *theirs =
        parse_json(read_file(shared_path(formatted("recorded/%s/report.json", kind))));
    const cJSON *ours = analyze_json(formatted("'%s' --exe '%s'", folder, binary_of(kind)));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (cJSON_HasObjectItem(theirs, fields[i]))
            expect_same(kind, ours, theirs, fields[i]);
    if (cJSON_GetArraySize(json_member(theirs, "pids")) > 0)
        expect_same(kind, ours, theirs, "pids");
    expect_time(kind, ours, theirs, "span_ms", 1);
    const cJSON *row;
    cJSON_ArrayForEach(row, json_member(theirs, "rows")) expect_row(kind, ours, row);

    if (strstr(kind, "capped")) {
        cr_assert(has_notice(ours, "TRACE_MAX=400"));
        cr_assert_eq(row_number(ours, "main", "unfinished"), 1);
    } else {
        expect_same(kind, ours, theirs, "functions");
    }
}

static void for_each_recording(void (*check)(const char *kind, const char *folder))
{
    StringList names = {0};
    size_t checked = 0;
    cr_assert(folder_list(shared_path("recorded"), &names, NULL));
    ARRAY_EACH(kind, &names) {
        const char *folder = shared_path(formatted("recorded/%s", *kind));
        if (path_exists(formatted("%s/report.json", folder))) {
            check(*kind, folder);
            checked++;
        }
    }
    cr_assert_geq(checked, 14);
    string_list_free(&names);
}

Test(recorded, every_folder_gives_its_report)
{
    for_each_recording(expect_report);
}

static void expect_report_after_conversion(const char *kind, const char *folder)
{
    must("callsight convert '%s' --exe '%s' --to 2 --out converted", folder, binary_of(kind));
    expect_report(kind, "converted");
}

Test(recorded, every_folder_gives_its_report_after_conversion)
{
    for_each_recording(expect_report_after_conversion);
}
