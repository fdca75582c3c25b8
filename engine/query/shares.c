#include "engine/query/shares.h"

#include "engine/base/counter_event.h"
#include "engine/base/nearest.h"

ShareBasis share_basis(const Profile *profile, FunctionOrder order)
{
    ShareBasis basis = {order <= BY_CALLS ? order : BY_SELF};
    uint64_t sum = 0, largest = 0;
    ARRAY_EACH(stats, &profile->functions) {
        uint64_t figure = stats->identity ? function_figure(stats, basis.figure) : 0;
        sum += figure;
        largest = MAX(largest, figure);
    }
    basis.whole = order == BY_CALLS ? sum : profile_total(profile, order_measure(order));
    basis.largest = share_of(largest, basis.whole);
    return basis;
}

double function_share(const FunctionStats *stats, ShareBasis basis)
{
    return share_of(function_figure(stats, basis.figure), basis.whole);
}

Measure plain_measure(const Profile *profile)
{
    return profile->info.mode == MODE_SAMPLED ? MEASURE_SAMPLES : MEASURE_WALL;
}

Measure leading_measure(const Profile *profile)
{
    bool knows_cpu = profile_has_measure(profile, MEASURE_CPU);
    return knows_cpu && profile_has_waited(profile) ? MEASURE_CPU : plain_measure(profile);
}

bool profile_offers_measure(const Profile *profile, Measure measure)
{
    if (measure == leading_measure(profile) || measure == plain_measure(profile))
        return true;
    if (measure == MEASURE_WALL || measure == MEASURE_SAMPLES || measure == MEASURE_HOOKS)
        return false;
    return profile_has_measure(profile, measure) &&
           (measure >= MEASURE_COUNTER || profile_total(profile, measure));
}

/* MEASURE_COUNTER for any other word. */
static Measure measure_in_table(const char *name)
{
    Measure measure = 0;
    while (measure < MEASURE_COUNTER && !string_equal(measure_spec(measure)->name, name))
        measure++;
    return measure;
}

bool measure_name_is_valid(const char *name, Error *error)
{
    PerfEvent event;
    if (measure_in_table(name) < MEASURE_COUNTER || perf_event_identify(name, &event))
        return true;
    Nearest nearest = {.word = name};
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
        nearest_offer(&nearest, measure_spec(measure)->name);
    for (size_t i = 0; perf_event_at(i); i++)
        nearest_offer(&nearest, perf_event_at(i)->name);
    error_set(error, ERROR_USAGE, "there is no measure named '%s'", name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "give wall, cpu, blocked, preempted, samples, allocs, bytes, peak, "
                             "unfreed or a counted event");
}

unsigned measure_name_needs(const char *name)
{
    return measure_spec(measure_in_table(name))->needs;
}

static bool find_counter(const TraceInfo *info, const char *name, Measure *measure, Error *error)
{
    for (size_t i = 0; i < info->counter_count; i++) {
        *measure = counter_measure(i);
        if (perf_event_names_match(name, info->counter_names[i]))
            return true;
    }
    error_set(error, ERROR_NOT_FOUND, "%s was not counted in this run", name);
    return error_hint(
        error, "put `counter %s` and `counter-func NAME` in trace.config, then run again", name);
}

bool query_measure_named(const Profile *profile, const char *name, Measure *measure, Error *error)
{
    *measure = measure_in_table(name);
    if (!measure_name_is_valid(name, error))
        return false;
    if (*measure == MEASURE_COUNTER)
        return find_counter(&profile->info, name, measure, error);
    /* Samples are taken only of threads that run. */
    if (*measure == MEASURE_CPU && profile->info.mode == MODE_SAMPLED)
        *measure = MEASURE_WALL;
    if (profile_has_measure(profile, *measure))
        return true;
    if (!trace_info_require(&profile->info, measure_spec(*measure)->needs, error))
        return false;
    error_set(error, ERROR_UNSUPPORTED, "this trace has no %s", measure_spec(*measure)->title);
    if (measure_spec(*measure)->is_of_memory)
        return error_hint(error, "record with `callsight run --memory`, and give no time range");
    return error_hint(error, "record with `callsight run`, for long enough to take some CPU time");
}

bool profile_require_path_measure(const Profile *profile, Measure measure, Error *error)
{
    if (!profile->amounts.of[measure] || profile->path_amounts[measure].count)
        return true;
    error_set(error, ERROR_UNSUPPORTED,
              "this capture has %s only by function, and not by call path",
              measure_title(&profile->info, measure));
    return error_hint(error, "record with `callsight run --mode events`");
}
