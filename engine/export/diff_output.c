/* Text and Markdown show the same cells, laid out in two ways. */
#include "engine/export/diff_output.h"

#include "engine/base/json_writer.h"
#include "engine/base/utf8.h"

#include <math.h>

typedef enum {
    COLUMN_BASE,
    COLUMN_NEW,
    COLUMN_CHANGE,
    COLUMN_INTERVAL,
    COLUMN_CALLS,
    COLUMN_PER_CALL,
    COLUMN_PER_UNIT,
    COLUMN_NOTE, /* the first that is words, and so aligned left */
    COLUMN_COUNT
} Column;

typedef struct {
    char cells[COLUMN_COUNT][80];
} Line;

static const Line heading = {
    {"base", "new", "change", "95% interval", "calls", "per call", "per unit", "why"}};
static const char *const verdict_names[] = {"pass", "inconclusive", "regression"};

static size_t rows_shown(const Diff *diff, size_t top)
{
    return top ? MIN(diff->rows.count, MAX(top, diff->regressions + diff->inconclusive))
               : diff->rows.count;
}

static Figure format_value(const Diff *diff, double value)
{
    Figure figure;
    bool is_ms = string_ends_with(diff->current->key, "_ms");
    snprintf(figure.text, sizeof figure.text, "%.*f", is_ms ? 3 : value != floor(value), value);
    return figure;
}

static Line line_of(const Diff *diff, const DiffRow *row)
{
    Line line = {0};
    size_t size = sizeof line.cells[0];
    bool in_both = row->cause != CAUSE_ADDED && row->cause != CAUSE_REMOVED;
    Figure none = {"-"};
    const Figure figures[] = {
        [COLUMN_BASE] = row->cause == CAUSE_ADDED ? none : format_value(diff, row->base.value),
        [COLUMN_NEW] = row->cause == CAUSE_REMOVED ? none : format_value(diff, row->current.value),
        [COLUMN_CHANGE] = in_both ? format_percent_change(row->change.percent) : none,
        [COLUMN_INTERVAL] = none,
        [COLUMN_CALLS] = in_both ? format_percent_change(row->calls_percent) : none,
        [COLUMN_PER_CALL] = format_percent_change(row->per_call_percent),
        [COLUMN_PER_UNIT] = none,
    };
    for (size_t column = 0; column < COUNT_OF(figures); column++)
        snprintf(line.cells[column], size, "%s", figures[column].text);
    if (in_both)
        snprintf(line.cells[COLUMN_INTERVAL], size, "%s to %s",
                 format_percent_change(row->change.low).text,
                 format_percent_change(row->change.high).text);
    if (!isnan(row->per_unit_percent))
        snprintf(line.cells[COLUMN_PER_UNIT], size, "%s to %s (%s)",
                 format_fine_duration(row->base.ns_per_unit).text,
                 format_fine_duration(row->current.ns_per_unit).text,
                 format_percent_change(row->per_unit_percent).text);
    static const char *const marks[] = {"", "inconclusive", "REGRESSION"};
    snprintf(line.cells[COLUMN_NOTE], size, "%s%s%s", marks[row->verdict],
             row->verdict && row->cause ? ": " : "", diff_cause_name(row));
    return line;
}

/* A column with nothing to say has width 0. */
static void measure_columns(const Diff *diff, size_t rows, int widths[COLUMN_COUNT])
{
    memset(widths, 0, COLUMN_COUNT * sizeof *widths);
    for (size_t i = 0; i < rows; i++) {
        Line line = line_of(diff, &diff->rows.items[i]);
        for (Column column = 0; column < COLUMN_COUNT; column++) {
            const char *cell = line.cells[column];
            if (cell[0] && !string_equal(cell, "-"))
                widths[column] =
                    MAX(widths[column], (int)MAX(strlen(cell), strlen(heading.cells[column])));
        }
    }
    if (!diff->has_intervals)
        widths[COLUMN_INTERVAL] = 0;
}

static const char *key_remark(const Diff *diff)
{
    return diff_adds_unhooked(diff) ? ", with the libraries and waits that each function calls"
                                    : "";
}

static void write_total(const Diff *diff, FILE *out)
{
    const DiffRow *total = &diff->total;
    fprintf(out, "Traced time: %.3f ms to %.3f ms, %s", total->base.value, total->current.value,
            format_percent_change(total->change.percent).text);
    if (diff->has_intervals)
        fprintf(out, " (%s to %s; medians of %zu and %zu runs)",
                format_percent_change(total->change.low).text,
                format_percent_change(total->change.high).text, diff->base->run_count,
                diff->current->run_count);
    fputs(diff->current->is_sampled ? ". Both are sampled, so times are estimates.\n" : ".\n", out);
    total = &diff->key_total;
    if (diff_report_is_of_memory(diff->current) && diff->current->key_is_self)
        fprintf(out, "All %s: %.0f to %.0f, %s.\n", measure_spec(diff->current->key_measure)->title,
                total->base.value, total->current.value,
                format_percent_change(total->change.percent).text);
}

static void write_conclusion(const Diff *diff, size_t rows, const char *line_end, FILE *out)
{
    double limit = diff->query.fail_over;
    if (rows < diff->rows.count)
        fprintf(out, "%zu smaller %s not shown; `--top 0` shows all.%s", diff->rows.count - rows,
                diff->rows.count - rows == 1 ? "change is" : "changes are", line_end);
    if (!diff->rows.count)
        fprintf(out, "No function changed by %g or more.%s", diff->query.threshold, line_end);
    if (diff->inconclusive)
        fprintf(out,
                "inconclusive: in %zu function%s the noise is wider than %g%%. More runs or a "
                "quieter machine would tell.%s",
                diff->inconclusive, diff->inconclusive == 1 ? "" : "s", limit, line_end);
    if (diff->inconclusive && diff_is_blurred_by_preemption(diff))
        fprintf(out, "The runs waited for a CPU, which `--key cpu_ms` leaves out.%s", line_end);
    if (diff->regressions)
        fprintf(out, "FAIL: %zu function%s grew by more than %g%%.%s", diff->regressions,
                diff->regressions == 1 ? "" : "s", limit, line_end);
    if (diff->query.has_gate && diff->verdict == VERDICT_PASS)
        fprintf(out, "PASS: no function %sgrew by more than %g%%.%s",
                !diff->has_intervals                      ? ""
                : diff_report_is_of_memory(diff->current) ? "with 1% of the total "
                                                          : "with 1% of the time ",
                limit, line_end);
    if (!diff->has_intervals && !diff_report_is_of_memory(diff->current))
        fprintf(out,
                "Single runs cannot tell a change from noise: record both with "
                "`callsight run --repeat 7`.%s",
                line_end);
}

static void write_text_cells(const Line *line, const int widths[COLUMN_COUNT], FILE *out)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (widths[column])
            fprintf(out, column < COLUMN_NOTE ? "%*s  " : "%-*s  ", widths[column],
                    line->cells[column]);
}

void diff_write_text(const Diff *diff, size_t top, FILE *out)
{
    size_t rows = rows_shown(diff, top);
    int widths[COLUMN_COUNT];
    measure_columns(diff, rows, widths);
    write_total(diff, out);
    fputs("\nBy ", out);
    utf8_write_printable(out, diff->current->key);
    fprintf(out, "%s:\n", key_remark(diff));
    if (rows) {
        write_text_cells(&heading, widths, out);
        fputs("function (file:line)\n", out);
    }
    for (const DiffRow *row = diff->rows.items; rows && row < diff->rows.items + rows; row++) {
        Line line = line_of(diff, row);
        write_text_cells(&line, widths, out);
        fprintf(out, row->location[0] ? "%s (%s)\n" : "%s%s\n", row->function, row->location);
    }
    fputc('\n', out);
    write_conclusion(diff, rows, "\n", out);
}

/* A code span keeps links, tags and mentions from taking effect. Its fence is longer than any run
 * of backticks inside. Tables take one backslash off before a bar, and renderers differ on a
 * backslash before that one, so it is written as a code. */
static void write_code_span(const char *string, FILE *out)
{
    Text text = {0};
    text_add_printable(&text, string, strlen(string));
    size_t longest = 0;
    for (const char *at = text_string(&text); (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    Text fence = {0};
    for (size_t i = 0; i <= longest; i++)
        text_add_char(&fence, '`');
    fprintf(out, "%s%s", fence.data, longest || !text.length ? " " : "");
    for (const char *at = text_string(&text); *at; at++) {
        if (*at == '|')
            fputs("\\|", out);
        else if (*at == '\\' && at[1] == '|')
            fputs("\\x5c", out);
        else
            fputc(*at, out);
    }
    fprintf(out, "%s%s", longest ? " " : "", fence.data);
    text_free(&fence);
    text_free(&text);
}

static void write_markdown_cells(const Line *line, const int widths[COLUMN_COUNT], FILE *out)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (widths[column])
            fprintf(out, " | %s", line->cells[column]);
    fputs(" |\n", out);
}

void diff_write_markdown(const Diff *diff, size_t top, FILE *out)
{
    static const Line rule = {{"--:", "--:", "--:", "--:", "--:", "--:", "--:", "---"}};
    size_t rows = rows_shown(diff, top);
    int widths[COLUMN_COUNT];
    measure_columns(diff, rows, widths);
    fputs("### callsight diff by ", out);
    write_code_span(diff->current->key, out);
    fprintf(out, "%s\n\n", key_remark(diff));
    write_total(diff, out);
    ARRAY_EACH(warning, &diff->warnings) {
        fputs("\n> Warning: ", out);
        write_code_span(*warning, out);
        fputc('\n', out);
    }
    if (rows) {
        fputs("\n| function", out);
        write_markdown_cells(&heading, widths, out);
        fputs("| ---", out);
        write_markdown_cells(&rule, widths, out);
    }
    for (const DiffRow *row = diff->rows.items; rows && row < diff->rows.items + rows; row++) {
        fputs("| ", out);
        write_code_span(row->function, out);
        if (row->location[0]) {
            fputc(' ', out);
            write_code_span(row->location, out);
        }
        Line line = line_of(diff, row);
        write_markdown_cells(&line, widths, out);
    }
    fputc('\n', out);
    write_conclusion(diff, rows, "\n\n", out);
}

static void write_json_side(JsonWriter *json, const char *key, const DiffSide *side)
{
    json_begin_object(json, key);
    json_number(json, "value", side->value);
    json_number(json, "calls", side->calls);
    json_number(json, "per_call", side->per_call);
    json_number(json, "share", side->share);
    if (side->measuring.error > 0)
        json_number(json, "error", side->measuring.error);
    if (!isnan(side->ns_per_unit)) {
        json_number(json, "units", side->units);
        json_number(json, "ns_per_unit", side->ns_per_unit);
    }
    json_end_object(json);
}

static void write_json_row(JsonWriter *json, const char *key, const Diff *diff, const DiffRow *row)
{
    json_begin_object(json, key);
    json_string(json, "function", row->function);
    json_string(json, "location", row->location);
    write_json_side(json, "base", &row->base);
    write_json_side(json, "new", &row->current);
    json_number(json, "delta", row->delta);
    json_number(json, "percent", row->change.percent);
    if (diff->has_intervals) {
        json_number(json, "low_percent", row->change.low);
        json_number(json, "high_percent", row->change.high);
    }
    json_number(json, "calls_percent", row->calls_percent);
    json_number(json, "per_call_percent", row->per_call_percent);
    json_number(json, "per_unit_percent", row->per_unit_percent);
    json_string(json, "cause", diff_cause_name(row));
    json_string(json, "verdict", diff->query.has_gate ? verdict_names[row->verdict] : NULL);
    json_end_object(json);
}

void diff_write_json(const Diff *diff, size_t top, FILE *out)
{
    JsonWriter json = {.out = out, .indented_levels = 3};
    json_begin_object(&json, NULL);
    json_string(&json, "key", diff->current->key);
    json_number(&json, "fail_over", diff->query.has_gate ? diff->query.fail_over : NAN);
    json_string(&json, "verdict", diff->query.has_gate ? verdict_names[diff->verdict] : NULL);
    json_integer(&json, "regressions", diff->regressions);
    json_integer(&json, "inconclusive", diff->inconclusive);
    json_integer(&json, "base_runs", diff->base->run_count);
    json_integer(&json, "new_runs", diff->current->run_count);
    json_bool(&json, "sampled", diff->current->is_sampled);
    json_begin_array(&json, "warnings");
    ARRAY_EACH(warning, &diff->warnings)
        json_string(&json, NULL, *warning);
    json_end_array(&json);
    write_json_row(&json, "total", diff, &diff->total);
    json_integer(&json, "rows_omitted", diff->rows.count - rows_shown(diff, top));
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < rows_shown(diff, top); i++)
        write_json_row(&json, NULL, diff, &diff->rows.items[i]);
    json_end_array(&json);
    json_end_object(&json);
}
