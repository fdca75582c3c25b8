#include "engine/export/json_rows.h"

#include "engine/query/estimates.h"

static void write_calls(JsonWriter *json, const Profile *profile, const FunctionStats *stats)
{
    json_integer(json, "unfinished", stats->unfinished);
    json_integer(json, "timed_calls", stats->timed_calls);
    if (stats->timing == TIMING_COUNTED)
        json_integer(json, "counted_calls", stats->counted_calls);
    if (stats->calls_are_partial)
        json_bool(json, "calls_partial", true);
    json_integer(json, "child_calls", stats->child_calls);
    json_milliseconds(json, "max_ms", stats->max_ns);
    json_integer(json, "min_ns", stats->min_ns);
    json_integer(json, "max_ns", stats->max_ns);
    json_integer(json, "p50_ns", stats->p50_ns);
    json_integer(json, "p90_ns", stats->p90_ns);
    json_integer(json, "p99_ns", stats->p99_ns);
    if (function_is_mostly_hooks(profile, stats))
        json_bool(json, "mostly_hooks", true);
}

static void write_amount(JsonWriter *json, const char *key, Measure measure, uint64_t amount)
{
    if (measure_is_time(measure))
        json_milliseconds(json, key, amount);
    else
        json_integer(json, key, amount);
}

static void write_measures(JsonWriter *json, const Profile *profile, const FunctionStats *stats)
{
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++) {
        if (!profile_has_measure(profile, measure))
            continue;
        write_amount(json, measure_spec(measure)->incl_key, measure, function_incl(stats, measure));
        write_amount(json, measure_spec(measure)->self_key, measure, function_self(stats, measure));
    }
}

static void write_counters(JsonWriter *json, const TraceInfo *info, const FunctionStats *stats)
{
    json_begin_object(json, "counters");
    for (size_t i = 0; i < info->counter_count; i++) {
        json_begin_object(json, info->counter_names[i]);
        json_integer(json, "calls", stats->marked->counter_calls);
        json_integer(json, "total", function_incl(stats, counter_measure(i)));
        json_integer(json, "self", function_self(stats, counter_measure(i)));
        json_number(json, "per_call", counter_per_call(stats, i));
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_error(JsonWriter *json, const char *key, uint64_t ns)
{
    if (ns)
        json_milliseconds(json, key, ns);
}

static void write_with_unhooked(JsonWriter *json, const Profile *profile,
                                const FunctionStats *stats, SamplingError error)
{
    json_begin_object(json, "with_unhooked");
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
        if (measure_is_time(measure) && profile_has_measure(profile, measure))
            json_milliseconds(json, measure_spec(measure)->self_key,
                              function_self(stats, measure) + function_unhooked(stats, measure));
    write_error(json, "self_error_ms", error.with_unhooked_ns);
    if (profile_has_measure(profile, MEASURE_CPU))
        write_error(json, "cpu_error_ms", error.with_unhooked_cpu_ns);
    json_end_object(json);
}

static void write_row(JsonWriter *json, const Profile *profile, const FunctionStats *stats,
                      SamplingError error)
{
    const MarkedSums *marked = stats->marked;
    json_begin_object(json, NULL);
    json_string(json, "function", stats->identity->name);
    json_string(json, "location", stats->identity->location);
    json_string(json, "kind", function_kind_name(stats->identity->kind));
    json_string(json, "timing", timing_name(function_timing(profile, stats)));
    write_measures(json, profile, stats);
    write_error(json, "self_error_ms", error.self_ns);
    write_error(json, "incl_error_ms", error.incl_ns);
    if (profile_has_measure(profile, MEASURE_CPU)) {
        write_error(json, "cpu_error_ms", error.cpu_ns);
        write_error(json, "incl_cpu_error_ms", error.incl_cpu_ns);
        if (stats->lacks_paths)
            json_bool(json, "incl_cpu_estimated", true);
    }
    if (stats->unhooked)
        write_with_unhooked(json, profile, stats, error);
    if (function_has_calls(profile, stats))
        json_integer(json, "calls", stats->calls);
    else
        json_string(json, "calls", NULL);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        write_calls(json, profile, stats);
    if (profile->info.mode == MODE_SAMPLED) {
        json_number(json, "incl_share", share_of(stats->incl_ns, profile->traced_ns));
        json_number(json, "self_share", share_of(stats->self_ns, profile->traced_ns));
    }
    if (marked->value_count) {
        json_integer(json, "value_count", marked->value_count);
        json_integer(json, "value_sum", marked->value_sum);
    }
    if (marked->value_sum)
        json_number(json, "ns_per_unit", function_ns_per_unit(stats));
    if (stats->marked->counter_calls)
        write_counters(json, &profile->info, stats);
    json_end_object(json);
}

size_t json_write_rows(JsonWriter *json, const Profile *profile, const FunctionQuery *query)
{
    FunctionList rows = query_functions(profile, query);
    size_t count = rows.count;
    SamplingError *errors = query_sampling_errors(profile);
    json_begin_array(json, "rows");
    ARRAY_EACH(id, &rows)
        write_row(json, profile, profile_function(profile, *id), errors[*id]);
    json_end_array(json);
    free(errors);
    ARRAY_FREE(&rows);
    return count;
}
