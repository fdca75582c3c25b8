#include "engine/profile/profile.h"

#include "engine/profile/value_sample.h"

const MarkedSums no_marked_sums;
const CallDetail no_call_detail;

const FunctionStats *profile_function(const Profile *profile, FunctionId function)
{
    if (function >= profile->functions.count || !profile->functions.items[function].identity)
        return NULL;
    return &profile->functions.items[function];
}

const ThreadStats *profile_thread(const Profile *profile, ThreadId thread)
{
    ARRAY_EACH(stats, &profile->threads)
        if (stats->id == thread)
            return stats;
    return NULL;
}

bool profile_has_measure(const Profile *profile, Measure measure)
{
    unsigned needs = measure_spec(measure)->needs;
    if (measure >= MEASURE_COUNTER)
        return measure < counter_measure(profile->info.counter_count);
    if (needs)
        return (profile->info.capabilities & needs) == needs;
    return measure == MEASURE_WALL || profile->amounts.of[measure] > 0;
}

uint64_t profile_total(const Profile *profile, Measure measure)
{
    return amount_of(&profile->amounts, profile->traced_ns, measure);
}

Amounts path_self_amounts(const Profile *profile, NodeId node)
{
    Amounts amounts = {0};
    for (Measure each = 0; each < MEASURE_COUNT; each++)
        if (node < profile->path_amounts[each].count)
            amounts.of[each] = profile->path_amounts[each].items[node];
    return amounts;
}

uint64_t path_self(const Profile *profile, NodeId node, Measure measure)
{
    Amounts amounts = path_self_amounts(profile, node);
    return amount_of(&amounts, profile->nodes.items[node].self_ns, measure);
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    ARRAY_EACH(function, &profile->functions) {
        value_facts_free(function->values);
        free(function->unhooked);
        if (function->marked != &no_marked_sums)
            free((void *)function->marked);
        if (function->detail != &no_call_detail) {
            free(function->detail->histogram.items);
            free(function->detail->slowest.items);
            free((void *)function->detail);
        }
    }
    ARRAY_EACH(thread, &profile->threads)
        ARRAY_FREE(&thread->open_stack);
    ARRAY_FREE(&profile->functions);
    ARRAY_FREE(&profile->nodes);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        ARRAY_FREE(&profile->path_amounts[measure]);
    ARRAY_FREE(&profile->call_sites);
    ARRAY_FREE(&profile->lines);
    ARRAY_FREE(&profile->threads);
    marks_free(&profile->marks);
    profile_waits_free(&profile->waits);
    memory_stats_free(&profile->memory);
    trace_info_free(&profile->info);
    free(profile);
}
