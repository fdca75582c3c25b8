/* Tells a wait for a CPU from sleep, where no context switches were recorded.
 *
 * The scheduler says how long each thread has waited for a CPU. That happens to code that runs, so
 * the sum is shared among the anchors by their CPU time, as far as each was off the CPU at all.
 * What one has no room for goes to the others, but never to code that hardly ran. Some code is
 * preempted far more than its share, as a system call is, so at last any that ran takes the rest.
 */
#include "engine/profile/join/join.h"

#include <float.h>

enum {
    ROUNDS = 4,
    SAMPLES_OF_CODE_THAT_RAN = 8
};

static uint64_t queued_in_all(const Join *join)
{
    double ns = 0;
    ARRAY_EACH(group, &join->groups) {
        ThreadId thread = join->profile->threads.items[group->thread].id;
        const SampleSeries *series = samples_of_thread(join->samples, thread);
        if (group->anchor != NO_ID && series->run_ns)
            ns += (double)group->weight_ns * (double)series->queued_ns / (double)series->run_ns;
    }
    for (NodeId at = 0; at < join->measured.count; at++)
        ns -= (double)join_measured_amounts(join, at).of[MEASURE_PREEMPTED];
    return (uint64_t)MIN(MAX(ns, 0), (double)INT64_MAX);
}

static uint64_t weight_of(const Anchor *anchor)
{
    return anchor->is_wait || anchor->function == NO_ID ? 0 : anchor->weight_ns;
}

/* Gives each anchor at most `most` times its CPU time. Returns what is left. */
static uint64_t share_out(Join *join, uint64_t left_ns, double most, uint64_t least_weight_ns)
{
    Portions shares = {left_ns};
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_EACH(anchor, &join->anchors) {
            if (anchor->queued_ns >= anchor->asleep_ns || weight_of(anchor) < least_weight_ns)
                continue;
            if (pass == 0) {
                shares.all_weight += weight_of(anchor);
                continue;
            }
            uint64_t ns = portions_take(&shares, weight_of(anchor));
            ns = (uint64_t)MIN((double)ns, most * (double)anchor->weight_ns);
            ns = MIN(ns, anchor->asleep_ns - anchor->queued_ns);
            anchor->queued_ns += ns;
            left_ns -= ns;
        }
    }
    return left_ns;
}

void join_estimate_queueing(Join *join)
{
    uint64_t left_ns = queued_in_all(join), all_weight = 0;
    ARRAY_EACH(anchor, &join->anchors)
        all_weight += anchor->weight_ns;
    double usual = all_weight ? (double)left_ns / (double)all_weight : 0;
    for (int round = 0; round < ROUNDS; round++)
        left_ns = share_out(join, left_ns, usual, 1);
    for (int round = 0; round < ROUNDS; round++)
        left_ns = share_out(join, left_ns, DBL_MAX, SAMPLES_OF_CODE_THAT_RAN * join->period_ns);
}
