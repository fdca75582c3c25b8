/* `callsight diff`: compares two JSON reports, and is the gate for CI. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/export/diff_output.h"

/* Status 1 means a regression and nothing else, so every failure is 2. */
enum {
    EXIT_REGRESSION = 1,
    EXIT_CANNOT_COMPARE = 2
};

static const Option options[] = {
    {"key", OPTION_TEXT, "KEY",
     "What to compare: a numeric field of the rows, or a counter as EVENT, EVENT_per_call or "
     "EVENT_self",
     "self_ms"},
    {"threshold", OPTION_DECIMAL, "N", "Ignore changes below N, in the key's units", "0"},
    {"fail-over", OPTION_DECIMAL, "PCT", "Exit 1 if a function grew by more than PCT percent"},
    {"filter", OPTION_TEXT, "REGEX", "Compare only the functions whose names match"},
    {"format", OPTION_CHOICE, "text|json|markdown|svg",
     "How to print the comparison; svg is a differential flame graph", "text"},
    {"top", OPTION_COUNT, "N",
     "Rows to show, besides any that do not pass; 0 is all (default: 20, and all in JSON)"},
    {0},
};

static bool print_diff(const Arguments *arguments, const Diff *diff, Error *error)
{
    const char *format = argument_text(arguments, "format");
    size_t top = argument_count(arguments, "top");
    size_t table_top = argument_given(arguments, "top") ? top : 20;
    say_warnings(&diff->warnings);
    if (string_equal(format, "svg")) {
        if (!diff_write_svg(diff, stdout, error))
            return false;
    } else if (string_equal(format, "json"))
        diff_write_json(diff, top, stdout);
    else if (string_equal(format, "markdown"))
        diff_write_markdown(diff, table_top, stdout);
    else
        diff_write_text(diff, table_top, stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_from_errno(error, "cannot write the comparison");
    return true;
}

static int compare_files(const Arguments *arguments, const DiffQuery *query, Error *error)
{
    const char *key = argument_text(arguments, "key");
    DiffReport *(*load)(const char *, const char *, Error *) =
        query->has_gate ? diff_report_load_for_gate : diff_report_load;
    DiffReport *base = load(arguments->operands.items[0], key, error);
    DiffReport *current = base ? load(arguments->operands.items[1], key, error) : NULL;
    Diff *diff = current ? diff_create(base, current, query, error) : NULL;
    int status = EXIT_CANNOT_COMPARE;
    if (diff && print_diff(arguments, diff, error))
        status = diff->verdict == VERDICT_REGRESSION ? EXIT_REGRESSION : EXIT_SUCCESS;
    diff_free(diff);
    diff_report_free(current);
    diff_report_free(base);
    return status;
}

static int run_diff(const Arguments *arguments)
{
    Error error = {0};
    DiffQuery query = {.threshold = argument_decimal(arguments, "threshold"),
                       .has_gate = argument_given(arguments, "fail-over"),
                       .fail_over = argument_decimal(arguments, "fail-over")};
    const char *pattern = argument_text(arguments, "filter");
    if (pattern)
        query.filter = regex_compile(pattern, REGEX_SMART_CASE, &error);
    int status =
        pattern && !query.filter ? EXIT_CANNOT_COMPARE : compare_files(arguments, &query, &error);
    regex_free(query.filter);
    if (status == EXIT_CANNOT_COMPARE)
        say_error(&error);
    return status;
}

const Command command_diff = {
    .name = "diff",
    .group = GROUP_EXPLORE,
    .summary = "Compare two JSON reports, and fail on a regression",
    .operands = "BASE.json NEW.json",
    .description =
        "Compares the reports function by function, and says whether each was called more or "
        "became slower per call.\n\n"
        "If both come from `callsight run --repeat N --format json`, --fail-over fails only on a "
        "change that is beyond the noise, in a function with at least 1% of the time. Where the "
        "noise could hide the answer, it says \"inconclusive\" and does not fail.\n\n"
        "The exit status is 1 for a regression, and 2 for a bad file, an unknown key or, with "
        "--fail-over, a run that was cut or crashed.",
    .options = {options},
    .min_operands = 2,
    .max_operands = 2,
    .run = run_diff,
};
