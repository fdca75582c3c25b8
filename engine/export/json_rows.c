#include "engine/export/json_rows.h"

#include "engine/base/units.h"

static void write_calls(JsonWriter *json, const Profile *profile, const FunctionStats *stats)
{
    json_integer(json, "calls", stats->calls);
    json_integer(json, "unfinished", stats->unfinished);
    json_milliseconds(json, "max_ms", stats->max_ns);
    json_integer(json, "min_ns", stats->min_ns);
    json_integer(json, "max_ns", stats->max_ns);
    json_integer(json, "p50_ns", stats->p50_ns);
    json_integer(json, "p90_ns", stats->p90_ns);
    json_integer(json, "p99_ns", stats->p99_ns);
    if (function_is_mostly_hooks(profile, stats))
        json_bool(json, "mostly_hooks", true);
}

static void write_waiting(JsonWriter *json, const FunctionStats *stats)
{
    Waiting inside = stats->measures->incl_waiting;
    json_milliseconds(json, "cpu_ms", function_figure(stats, BY_CPU));
    json_milliseconds(json, "blocked_ms", function_figure(stats, BY_BLOCKED));
    json_milliseconds(json, "preempted_ms", function_figure(stats, BY_PREEMPTED));
    json_milliseconds(json, "incl_cpu_ms", subtract_or_zero(stats->incl_ns, waiting_total(inside)));
    json_milliseconds(json, "incl_blocked_ms", inside.blocked_ns);
    json_milliseconds(json, "incl_preempted_ms", inside.preempted_ns);
}

static void write_counters(JsonWriter *json, const TraceInfo *info, const FunctionStats *stats)
{
    const CounterTotals *counters = &stats->measures->counters;
    json_begin_object(json, "counters");
    for (size_t i = 0; i < info->counter_count; i++) {
        json_begin_object(json, info->counter_names[i]);
        json_integer(json, "calls", counters->calls);
        json_integer(json, "total", counters->total[i]);
        json_integer(json, "self", counters->self[i]);
        json_number(json, "per_call", counter_per_call(stats, i));
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_row(JsonWriter *json, const Profile *profile, const FunctionStats *stats)
{
    static const char *const kinds[] = {
        [FUNCTION_CODE] = "function", [FUNCTION_ZONE] = "zone", [FUNCTION_SYNTHETIC] = "synthetic"};
    const Measures *measures = stats->measures;
    json_begin_object(json, NULL);
    json_string(json, "function", stats->identity->name);
    json_string(json, "location", stats->identity->location);
    json_string(json, "kind", kinds[stats->identity->kind]);
    json_milliseconds(json, "incl_ms", stats->incl_ns);
    json_milliseconds(json, "self_ms", stats->self_ns);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        write_calls(json, profile, stats);
    if (profile->info.mode == MODE_SAMPLED) {
        json_integer(json, "incl_samples", measures->incl_samples);
        json_integer(json, "self_samples", measures->self_samples);
        json_number(json, "incl_share", share_of(measures->incl_samples, profile->samples));
        json_number(json, "self_share", share_of(measures->self_samples, profile->samples));
    }
    if (profile->info.capabilities & CAN_SHOW_WAITING)
        write_waiting(json, stats);
    if (measures->value_count) {
        json_integer(json, "value_count", measures->value_count);
        json_integer(json, "value_sum", measures->value_sum);
    }
    if (measures->value_sum)
        json_number(json, "ns_per_unit", function_ns_per_unit(stats));
    if (measures->counters.calls)
        write_counters(json, &profile->info, stats);
    json_end_object(json);
}

size_t json_write_rows(JsonWriter *json, const Profile *profile, const FunctionQuery *query)
{
    FunctionList rows = query_functions(profile, query);
    size_t count = rows.count;
    json_begin_array(json, "rows");
    ARRAY_EACH(id, &rows)
        write_row(json, profile, profile_function(profile, *id));
    json_end_array(json);
    ARRAY_FREE(&rows);
    return count;
}
