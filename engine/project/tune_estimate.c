#include "engine/project/tune_estimate.h"

#include "engine/base/units.h"

/* The runtime times its hooks in a tight loop. The few that tuning leaves lie far apart, so they
 * also miss caches and branch predictions, and stall the instructions around them. */
static const double cost_in_place = 3;
/* Up to so many times the timed cost, a function's time per hook may be the hooks' alone. */
static const double doubtful_cost = 5;
/* Hooks differ: those of a large function cost up to so many times those of the cheapest. */
static const double spread_of_cost = 2;
/* Beyond this, slow calls are more likely the program's own than a busy machine's. */
static const double greatest_stretch = 10;
/* The least work of a call: one that the compiler could have inlined may be nearly none. */
static const double least_binary_call_ns = 3, least_source_call_ns = 1;

enum {
    HOT_CALLS = 1000
};

typedef struct {
    double ns_per_hook, hooks;
} Sample;

double estimate_hook_ns(const Profile *profile)
{
    return profile->info.hook_ns * cost_in_place;
}

/* About half of each hook falls inside the call, and half in its caller. */
static double hooks_within(const FunctionStats *stats)
{
    return (double)stats->calls + (double)stats->child_calls;
}

static double running_ns(const FunctionStats *stats, double stretch)
{
    return (double)function_self(stats, MEASURE_CPU) / stretch;
}

/* A busy machine preempts a few calls for long, and so stretches all times. It shows in hot leaves
 * that are nearly always short: they take more than their usual calls add up to. */
static double stretch_of(const Profile *profile)
{
    double taken = 0, usual = 0;
    ARRAY_EACH(stats, &profile->functions) {
        if (!stats->identity || stats->child_calls || stats->timed_calls < HOT_CALLS ||
            (double)stats->p90_ns > profile->info.hook_ns * doubtful_cost)
            continue;
        taken += running_ns(stats, 1);
        usual += (double)stats->calls * (double)stats->p50_ns;
    }
    return usual > 0 ? MIN(MAX(taken / usual, 1), greatest_stretch) : 1;
}

static int by_cost(const void *left, const void *right)
{
    return COMPARE(((const Sample *)left)->ns_per_hook, ((const Sample *)right)->ns_per_hook);
}

/* What the cheapest quarter of the hooks took in this very run. */
static double observed_hook_ns(const Profile *profile, double stretch)
{
    ARRAY(Sample) samples = {0};
    double total = 0, observed = profile->info.hook_ns;
    ARRAY_EACH(stats, &profile->functions) {
        double hooks = stats->identity ? hooks_within(stats) : 0;
        if (hooks > 0 &&
            running_ns(stats, stretch) < hooks * profile->info.hook_ns * doubtful_cost) {
            ARRAY_PUSH(&samples, (Sample){running_ns(stats, stretch) / hooks, hooks});
            total += hooks;
        }
    }
    ARRAY_SORT(&samples, by_cost);
    double seen = 0;
    for (size_t i = 0; i < samples.count && seen < total / 4; i++) {
        observed = MAX(observed, samples.items[i].ns_per_hook);
        seen += samples.items[i].hooks;
    }
    ARRAY_FREE(&samples);
    return observed;
}

/* A thread that makes next to no calls, as one that waits for the others, is slowed only by them.
 */
static double bystanders_ns(const Profile *profile)
{
    uint64_t most_calls = 0;
    ARRAY_EACH(thread, &profile->threads)
        most_calls = MAX(most_calls, thread->calls);
    double total = 0;
    ARRAY_EACH(thread, &profile->threads)
        if (thread->calls < most_calls / 100)
            total += (double)thread_total(thread, MEASURE_CPU);
    return total;
}

uint64_t estimate_untraced_ns(const Profile *profile)
{
    double stretch = stretch_of(profile), observed = observed_hook_ns(profile, stretch);
    double least =
        profile->info.hooks == HOOKS_BINARY ? least_binary_call_ns : least_source_call_ns;
    double total = 0;
    ARRAY_EACH(stats, &profile->functions)
        if (stats->identity)
            total +=
                MAX(running_ns(stats, stretch) - hooks_within(stats) * observed * spread_of_cost,
                    (double)stats->calls * least);
    /* This also bounds old summaries, which do not say how many calls a function made. */
    total =
        MIN(total, (double)profile->traced_ns / stretch - 2 * (double)profile->calls * observed);
    total = MAX(total - bystanders_ns(profile) / stretch, (double)profile->calls * least);
    return (uint64_t)MAX(total, 1);
}
