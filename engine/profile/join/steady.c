/* Steadies the few samples of a short run by what is known exactly: the counts.
 *
 * Before any sample is seen, a counted function is expected to take time in proportion to its
 * calls, give or take a factor of three or so (a log-normal prior). Its likeliest number of samples
 * then lies between that and the number seen. It differs from the number seen by a few at most, so
 * this matters only where samples are scarce. The counted functions' total stays as it is. */
#include "engine/profile/join/join.h"

#include <math.h>

#define PRIOR_VARIANCE 1.5 /* of the logarithm of the time that a call takes */

typedef struct {
    double seen_ns, likely_ns;
    uint64_t timed_calls; /* on the paths that can take its time */
} Estimate;

static double likeliest_samples(double seen, double expected)
{
    double low = MIN(seen, expected), high = MAX(seen, expected);
    for (int i = 0; i < 40; i++) {
        double middle = (low + high) / 2;
        *(middle + log(middle / expected) / PRIOR_VARIANCE > seen ? &high : &low) = middle;
    }
    return low;
}

static bool has_whole_count(const Join *join, FunctionId function)
{
    return role_of(join, function) == ROLE_COUNTED &&
           join->profile->functions.items[function].calls &&
           !join->profile->functions.items[function].calls_are_partial;
}

/* NULL unless the group was found in the own code of a function whose count is whole. */
static Estimate *estimate_of(const Join *join, Estimate *estimates, const SampleGroup *group)
{
    if (group->anchor == NO_ID || group->is_in_hooks)
        return NULL;
    FunctionId function = join->nodes.items[group->leaf].function;
    return has_whole_count(join, function) ? &estimates[function] : NULL;
}

/* The measured paths serve a function that no sample found, where there is time to divide. */
static bool can_take_time(const Join *join, NodeId measured)
{
    return has_whole_count(join, join->measured.items[measured].function) &&
           join->anchors.items[join->anchor_of_measured.items[measured]].weight_ns;
}

static void find_likely_times(const Join *join, Estimate *estimates, double seen_ns,
                              double sample_ns)
{
    const FunctionStats *functions = join->profile->functions.items;
    double calls = 0, likely_ns = 0;
    for (FunctionId id = 0; id < join->functions.count; id++)
        calls += has_whole_count(join, id) ? (double)functions[id].calls : 0;
    for (FunctionId id = 0; id < join->functions.count; id++) {
        Estimate *estimate = &estimates[id];
        if (estimate->seen_ns == 0 && !estimate->timed_calls)
            continue;
        double expected = seen_ns / sample_ns * (double)functions[id].calls / calls;
        estimate->likely_ns = likeliest_samples(estimate->seen_ns / sample_ns, expected);
        likely_ns += estimate->likely_ns;
    }
    for (FunctionId id = 0; likely_ns > 0 && id < join->functions.count; id++)
        estimates[id].likely_ns *= seen_ns / likely_ns;
}

static void add_unseen(Join *join, const Estimate *estimates, uint32_t thread)
{
    for (NodeId at = 0; at < join->measured.count; at++) {
        const PathNode *node = &join->measured.items[at];
        if (!can_take_time(join, at) || estimates[node->function].seen_ns > 0)
            continue;
        const Estimate *estimate = &estimates[node->function];
        double ns = estimate->likely_ns * share_of(node->calls, estimate->timed_calls);
        if (ns >= 1)
            ARRAY_PUSH(&join->groups, (SampleGroup){.thread = thread,
                                                    .frame = NO_ID,
                                                    .weight_ns = (uint64_t)ns,
                                                    .anchor = join->anchor_of_measured.items[at],
                                                    .leaf = join->node_of_measured.items[at],
                                                    .leaf_frame = NO_ID});
    }
}

void join_steady_by_counts(Join *join)
{
    Estimate *estimates = memory_alloc(join->functions.count + 1, sizeof *estimates);
    double seen_ns = 0, samples = 0;
    uint32_t thread = 0;
    ARRAY_EACH(group, &join->groups) {
        Estimate *estimate = estimate_of(join, estimates, group);
        if (!estimate)
            continue;
        estimate->seen_ns += (double)group->weight_ns;
        seen_ns += (double)group->weight_ns;
        samples += (double)group->samples;
        thread = group->thread;
    }
    for (NodeId at = 0; at < join->measured.count; at++)
        if (can_take_time(join, at))
            estimates[join->measured.items[at].function].timed_calls +=
                join->measured.items[at].calls;
    if (seen_ns > 0) {
        find_likely_times(join, estimates, seen_ns, seen_ns / samples);
        ARRAY_EACH(group, &join->groups) {
            const Estimate *estimate = estimate_of(join, estimates, group);
            if (estimate && estimate->seen_ns > 0)
                group->weight_ns = 1 + (uint64_t)((double)group->weight_ns * estimate->likely_ns /
                                                  estimate->seen_ns);
        }
        add_unseen(join, estimates, thread);
    }
    free(estimates);
}
