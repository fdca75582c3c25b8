/* A JSON report, compared with itself and with another in both directions. */
#include "engine/export/diff_output.h"
#include "tests/fuzz/fuzz.h"

static const char other_report[] =
    "{\"rows\": [{\"function\": \"main\", \"location\": \"sample.c:1\", \"calls\": 1,"
    " \"self_ms\": 1, \"incl_ms\": 2, \"p99_ns\": 9}, {\"function\": \"fib\", \"location\": \"\","
    " \"calls\": 5, \"self_ms\": 1, \"incl_ms\": 1, \"p99_ns\": 3}]}";

static void compare(const DiffReport *base, const DiffReport *current)
{
    Error error = {0};
    Diff *diff = diff_create(base, current, &(DiffQuery){.has_gate = true, .fail_over = 5}, &error);
    if (!fuzz_verdict(diff != NULL, &error))
        return;
    FILE *drain = fuzz_open_drain();
    diff_write_text(diff, 0, drain);
    diff_write_markdown(diff, 0, drain);
    diff_write_json(diff, 0, drain);
    fclose(drain);
    diff_free(diff);
}

bool fuzz_report(const char *data, size_t size)
{
    static const char *const keys[] = {"self_ms", "calls", "p99_ns"};
    const char *key = keys[size % COUNT_OF(keys)];
    fuzz_save("report.json", data, size);
    Error error = {0};
    DiffReport *report = diff_report_load_for_gate("report.json", key, &error);
    if (!fuzz_verdict(report != NULL, &error))
        return false;
    fuzz_save("other.json", other_report, strlen(other_report));
    DiffReport *other = diff_report_load("other.json", key, NULL);
    PROMISE(other);
    compare(report, report);
    compare(report, other);
    compare(other, report);
    diff_report_free(other);
    diff_report_free(report);
    return true;
}
