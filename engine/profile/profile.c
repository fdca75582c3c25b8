#include "engine/profile/profile.h"

const Measures no_measures;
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

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    ARRAY_EACH(function, &profile->functions) {
        if (function->measures != &no_measures)
            free((void *)function->measures);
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
    ARRAY_FREE(&profile->call_sites);
    ARRAY_FREE(&profile->threads);
    marks_free(&profile->marks);
    trace_info_free(&profile->info);
    free(profile);
}
