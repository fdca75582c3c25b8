/* The text report's tables with a row a function. */
#include "engine/export/text_tables.h"

#include "engine/base/units.h"
#include "engine/query/counters.h"
#include "engine/query/estimates.h"

#include <inttypes.h>

typedef struct Table {
    const char *title;
    const char *columns; /* all but the last, which is the function */
    FunctionOrder order;
    bool (*has_row)(const FunctionStats *stats); /* NULL is all */
    void (*write_figures)(const Profile *profile, const FunctionStats *stats,
                          const struct Table *table, FILE *out);
    size_t counter;
    bool has_key_column; /* it comes first, for an order whose figure is in no other column */
} Table;

/* Without a space, so that a script can split the line into columns. */
static Figure unspaced_duration(uint64_t ns)
{
    Figure figure = format_duration(ns);
    char *space = strchr(figure.text, ' ');
    if (space)
        memmove(space, space + 1, strlen(space));
    return figure;
}

static void write_latency(const FunctionStats *stats, uint64_t ns, FILE *out)
{
    fprintf(out, " %8s", stats->timed_calls ? unspaced_duration(ns).text : "-");
}

static void write_times(const Profile *profile, const FunctionStats *stats, const Table *table,
                        FILE *out)
{
    (void)table;
    fprintf(out, "%10s", marked_calls(stats, format_whole(stats->calls)).text);
    write_ms(profile, 11, stats->incl_ns, out);
    write_ms(profile, 11, stats->self_ns, out);
    write_latency(stats, stats->p50_ns, out);
    write_latency(stats, stats->p99_ns, out);
    write_latency(stats, stats->max_ns, out);
}

static void write_shares(const Profile *profile, const FunctionStats *stats, const Table *table,
                         FILE *out)
{
    (void)table;
    fprintf(out, "%6.1f%% %6.1f%%", 100 * share_of(stats->incl_ns, profile->traced_ns),
            100 * share_of(stats->self_ns, profile->traced_ns));
    if (profile->info.mode == MODE_SAMPLED)
        fprintf(out, " %12" PRIu64 " %12" PRIu64, function_incl(stats, MEASURE_SAMPLES),
                function_self(stats, MEASURE_SAMPLES));
    else
        fprintf(out, " %12.3f %12.3f", ns_to_ms(stats->incl_ns), ns_to_ms(stats->self_ns));
}

static void write_waiting(const Profile *profile, const FunctionStats *stats, const Table *table,
                          FILE *out)
{
    (void)profile, (void)table;
    fprintf(out, "%11.3f %11.3f %12.3f", ns_to_ms(function_figure(stats, BY_CPU)),
            ns_to_ms(function_figure(stats, BY_BLOCKED)),
            ns_to_ms(function_figure(stats, BY_PREEMPTED)));
}

static bool was_blocked(const FunctionStats *stats)
{
    return stats->marked->self.of[MEASURE_BLOCKED] > 0;
}

static bool has_counters(const FunctionStats *stats)
{
    return stats->marked->counter_calls > 0;
}

static void write_counters(const Profile *profile, const FunctionStats *stats, const Table *table,
                           FILE *out)
{
    (void)profile;
    size_t counter = table->counter;
    fprintf(out, "%10" PRIu64 " %15" PRIu64 " %15" PRIu64 " %14.1f", stats->marked->counter_calls,
            function_incl(stats, counter_measure(counter)),
            function_self(stats, counter_measure(counter)), counter_per_call(stats, counter));
}

static bool has_values(const FunctionStats *stats)
{
    return stats->marked->value_count > 0;
}

static void write_values(const Profile *profile, const FunctionStats *stats, const Table *table,
                         FILE *out)
{
    (void)profile, (void)table;
    const MarkedSums *marked = stats->marked;
    fprintf(out, "%10" PRIu64 " %15" PRIu64, marked->value_count, marked->value_sum);
    double ns = function_ns_per_unit(stats);
    if (marked->value_sum)
        fprintf(out, ns < 10 ? " %14.3g" : " %14.1f", ns);
    else
        fprintf(out, " %14s", "-");
}

static bool has_allocated(const FunctionStats *stats)
{
    return function_self(stats, MEASURE_ALLOCS) > 0;
}

static void write_memory(const Profile *profile, const FunctionStats *stats, const Table *table,
                         FILE *out)
{
    (void)profile, (void)table;
    fprintf(out, "%10" PRIu64 " %14" PRIu64 " %12" PRIu64 " %12" PRIu64,
            function_self(stats, MEASURE_ALLOCS), function_self(stats, MEASURE_ALLOC_BYTES),
            function_self(stats, MEASURE_PEAK_BYTES), function_self(stats, MEASURE_EXIT_BYTES));
}

/* Laid out as perf users know it: the share first, then with all that the function calls. */
static void write_cpu_time(const Profile *profile, const FunctionStats *stats, const Table *table,
                           FILE *out)
{
    (void)table;
    const uint64_t times[] = {function_self(stats, MEASURE_CPU), function_incl(stats, MEASURE_CPU)};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        fputs(i ? " " : "", out);
        write_share(i ? total_is_estimated(stats, MEASURE_CPU) : function_is_estimated(stats),
                    share_of(times[i], profile_total(profile, MEASURE_CPU)), out);
        write_ms(profile, 11, times[i], out);
    }
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        fprintf(out, " %11s", marked_calls(stats, format_whole(stats->calls)).text);
    else
        fprintf(out, " %11s", "-");
}

static void write_key(const Profile *profile, const FunctionStats *stats, FunctionOrder order,
                      FILE *out)
{
    uint64_t figure = function_figure(stats, order);
    if (order == BY_MEAN)
        fprintf(out, "%12s", stats->calls ? unspaced_duration(figure).text : "-");
    else
        write_amount(profile, order_measure(order), 11, figure, out);
    fputc(' ', out);
}

static void write_heading(const Profile *profile, const Table *table, FILE *out)
{
    fprintf(out, "\n== %s ==\n", table->title);
    if (table->has_key_column)
        fprintf(out, "%12s ",
                table->order == BY_MEAN
                    ? "mean"
                    : measure_key(profile, order_measure(table->order), false).text);
    fprintf(out, "%s  function (file:line)\n", table->columns);
}

static void write_name(const Profile *profile, const FunctionStats *stats, const Table *table,
                       FILE *out)
{
    fprintf(out, "  %s", stats->identity->name);
    if (stats->identity->location[0])
        fprintf(out, " (%s)", stats->identity->location);
    if (table->write_figures == write_memory) {
        fputc('\n', out); /* these figures are exact, however it was timed */
        return;
    }
    if (stats->timing == TIMING_EXACT && stats->calls_are_partial)
        fputs(table->write_figures == write_times ? " [p50 to max of its waits]" : "", out);
    else if (table->write_figures == write_times && function_is_estimated(stats) &&
             stats->timed_calls)
        fprintf(out, " [counted; p50 to max of its first %" PRIu64 " calls]", stats->timed_calls);
    else if (table->write_figures != write_cpu_time && function_is_estimated(stats))
        fprintf(out, " [%s]", timing_name(stats->timing));
    if (stats->unfinished)
        fprintf(out, " [%" PRIu64 " unfinished]", stats->unfinished);
    bool has_hooks_taken_out =
        table->write_figures == write_cpu_time && profile_has_measure(profile, MEASURE_HOOKS);
    if (function_is_mostly_hooks(profile, stats) && !has_hooks_taken_out)
        fputs(" [mostly hook cost]", out);
    fputc('\n', out);
}

/* A counter's table is in the order of its own figures, so that --top keeps the largest. */
static FunctionList rows_of(const ExportRequest *request, const Table *table)
{
    if (table->write_figures == write_counters)
        return query_counted_functions(
            request->profile,
            &(CounterQuery){table->counter, COUNTER_SELF, .filter = request->filter});
    return query_functions(request->profile,
                           &(FunctionQuery){.order = table->order, .filter = request->filter});
}

static void write_table(const ExportRequest *request, const Table *table, FILE *out)
{
    const Profile *profile = request->profile;
    FunctionList rows = rows_of(request, table);
    size_t written = 0;
    for (size_t i = 0; i < rows.count && (!request->top || written < request->top); i++) {
        const FunctionStats *stats = profile_function(profile, rows.items[i]);
        if (table->has_row && !table->has_row(stats))
            continue;
        if (written++ == 0)
            write_heading(profile, table, out);
        if (table->has_key_column)
            write_key(profile, stats, table->order, out);
        table->write_figures(profile, stats, table, out);
        write_name(profile, stats, table, out);
    }
    ARRAY_FREE(&rows);
}

static void write_ranking(const ExportRequest *request, FunctionOrder order, FILE *out)
{
    const TraceInfo *info = &request->profile->info;
    char *title = string_format("by %s", function_order_title(info, order).text);
    Table table = {
        title,       "     calls     incl_ms     self_ms      p50      p99      max",
        order,       NULL,
        write_times, .has_key_column = order == BY_MEAN || (order > BY_SELF && order < BY_INCL)};
    if (!(info->capabilities & CAN_COUNT_CALLS)) {
        table.columns = info->mode == MODE_SAMPLED ? "   incl    self incl_samples self_samples"
                                                   : "   incl    self      incl_ms      self_ms";
        table.write_figures = write_shares;
    }
    write_table(request, &table, out);
    free(title);
}

void write_function_tables(const ExportRequest *request, FILE *out)
{
    const TraceInfo *info = &request->profile->info;
    bool leads_with_cpu = !request->has_order && profile_has_measure(request->profile, MEASURE_CPU);
    if (leads_with_cpu)
        write_table(request,
                    &(Table){"by CPU time", "   self      cpu_ms   total incl_cpu_ms       calls",
                             BY_CPU, NULL, write_cpu_time},
                    out);
    write_ranking(request, request->order, out);
    write_ranking(request, request->order == BY_INCL ? BY_SELF : BY_INCL, out);
    for (size_t i = 0; i < info->counter_count; i++) {
        char *title = string_format("counter %s", info->counter_names[i]);
        write_table(request,
                    &(Table){title, "   counted           total            self       per_call",
                             BY_INCL, has_counters, write_counters, i},
                    out);
        free(title);
    }
    write_table(request,
                &(Table){"zones with values", "    values           units    ns_per_unit", BY_INCL,
                         has_values, write_values},
                out);
    bool is_by_memory = measure_spec(order_measure(request->order))->is_of_memory;
    write_table(request,
                &(Table){"allocations", "    allocs    alloc_bytes   peak_bytes   exit_bytes",
                         is_by_memory ? request->order : by_self(MEASURE_ALLOCS), has_allocated,
                         write_memory},
                out);
    if (!profile_has_waited(request->profile) &&
        function_order_needs(request->order) != CAN_SHOW_WAITING)
        return;
    const char *columns = "     cpu_ms  blocked_ms preempted_ms";
    if (!leads_with_cpu)
        write_table(request, &(Table){"self time on the CPU", columns, BY_CPU, NULL, write_waiting},
                    out);
    FunctionOrder order = request->order == BY_PREEMPTED ? BY_PREEMPTED : BY_BLOCKED;
    write_table(request,
                &(Table){"self time off the CPU", columns, order,
                         order == BY_BLOCKED ? was_blocked : NULL, write_waiting},
                out);
}
