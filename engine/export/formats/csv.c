/* The table of functions as CSV (RFC 4180), with the column names of the JSON report. */
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/export/export.h"
#include "engine/query/estimates.h"

#include <inttypes.h>

/* The groups of columns that this capture can fill. */
typedef struct {
    bool calls, values;
    bool measures[MEASURE_COUNT];
} Columns;

/* A spreadsheet takes a cell that starts with one of these as a formula, quoted or not. */
static void write_text(FILE *out, const char *text, const char *suffix)
{
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@\t\r", first) ? "\"'" : "\"", out);
    Text printable = {0};
    text_add_printable(&printable, text, strlen(text));
    for (size_t i = 0; i < printable.length; i++) {
        if (printable.data[i] == '"')
            fputc('"', out);
        fputc(printable.data[i], out);
    }
    text_free(&printable);
    fprintf(out, "%s\"", suffix);
}

static void write_count(FILE *out, bool is_known, uint64_t count)
{
    fputc(',', out);
    if (is_known)
        fprintf(out, "%" PRIu64, count);
}

static void write_milliseconds(FILE *out, uint64_t ns)
{
    fprintf(out, ",%" PRIu64 ".%06" PRIu64, ns / NS_PER_MS, ns % NS_PER_MS);
}

static void write_ratio(FILE *out, bool is_known, double ratio)
{
    fputc(',', out);
    if (is_known)
        fprintf(out, "%.3f", ratio);
}

static Columns columns_of(const Profile *profile)
{
    Columns columns = {.calls = profile->info.capabilities & CAN_COUNT_CALLS};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        columns.measures[measure] = profile_has_measure(profile, measure);
    ARRAY_EACH(stats, &profile->functions)
        columns.values |= stats->identity && stats->marked->value_count;
    return columns;
}

/* The parts of wall time have a column for self time only. */
static void write_heading(FILE *out, const TraceInfo *info, Columns columns)
{
    fputs("function,location", out);
    fputs(columns.calls ? ",calls,unfinished" : "", out);
    fputs(",incl_ms,self_ms", out);
    fputs(columns.calls ? ",min_ns,p50_ns,p90_ns,p99_ns,max_ns" : "", out);
    for (Measure measure = MEASURE_WALL + 1; measure < MEASURE_COUNTER; measure++) {
        if (columns.measures[measure] && !measure_is_time(measure))
            fprintf(out, ",%s", measure_spec(measure)->incl_key);
        if (columns.measures[measure])
            fprintf(out, ",%s", measure_spec(measure)->self_key);
    }
    fputs(columns.values ? ",value_count,value_sum,ns_per_unit" : "", out);
    const char *const suffixes[] = {"", "_self", "_per_call"};
    for (size_t i = 0; i < info->counter_count * COUNT_OF(suffixes); i++) {
        fputc(',', out);
        write_text(out, info->counter_names[i / COUNT_OF(suffixes)],
                   suffixes[i % COUNT_OF(suffixes)]);
    }
    fputs(",timing,kind", out);
    fputs(columns.calls ? ",timed_calls\r\n" : "\r\n", out);
}

static void write_measures(FILE *out, const TraceInfo *info, Columns columns,
                           const FunctionStats *stats)
{
    const MarkedSums *marked = stats->marked;
    for (Measure measure = MEASURE_WALL + 1; measure < MEASURE_COUNTER; measure++) {
        if (!columns.measures[measure])
            continue;
        if (measure_is_time(measure)) {
            write_milliseconds(out, function_self(stats, measure));
        } else {
            write_count(out, true, function_incl(stats, measure));
            write_count(out, true, function_self(stats, measure));
        }
    }
    if (columns.values) {
        write_count(out, marked->value_count, marked->value_count);
        write_count(out, marked->value_count, marked->value_sum);
        write_ratio(out, marked->value_sum, function_ns_per_unit(stats));
    }
    for (size_t i = 0; i < info->counter_count; i++) {
        write_count(out, stats->marked->counter_calls, function_incl(stats, counter_measure(i)));
        write_count(out, stats->marked->counter_calls, function_self(stats, counter_measure(i)));
        write_ratio(out, stats->marked->counter_calls, counter_per_call(stats, i));
    }
}

static void write_row(FILE *out, const Profile *profile, Columns columns,
                      const FunctionStats *stats)
{
    bool has_calls = function_has_calls(profile, stats);
    write_text(out, stats->identity->name, "");
    fputc(',', out);
    write_text(out, stats->identity->location, "");
    if (columns.calls) {
        write_count(out, has_calls && !stats->calls_are_partial, stats->calls);
        write_count(out, has_calls, stats->unfinished);
    }
    write_milliseconds(out, stats->incl_ns);
    write_milliseconds(out, stats->self_ns);
    const uint64_t latencies[] = {stats->min_ns, stats->p50_ns, stats->p90_ns, stats->p99_ns,
                                  stats->max_ns};
    for (size_t i = 0; columns.calls && i < COUNT_OF(latencies); i++)
        write_count(out, stats->timed_calls, latencies[i]);
    write_measures(out, &profile->info, columns, stats);
    fprintf(out, ",%s,%s", timing_name(function_timing(profile, stats)),
            function_kind_name(stats->identity->kind));
    if (columns.calls)
        write_count(out, has_calls, stats->timed_calls);
    fputs("\r\n", out);
}

static bool write_csv(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    Columns columns = columns_of(profile);
    FunctionQuery query = {
        .order = request->order, .filter = request->filter, .limit = request->top};
    FunctionList functions = query_functions(profile, &query);
    write_heading(out, &profile->info, columns);
    ARRAY_EACH(function, &functions)
        write_row(out, profile, columns, profile_function(profile, *function));
    ARRAY_FREE(&functions);
    return true;
}

const Exporter exporter_csv = {
    .name = "csv",
    .summary = "The table of functions, for a spreadsheet",
    .measure_use = MEASURE_RANKS_ROWS,
    .write = write_csv,
};
