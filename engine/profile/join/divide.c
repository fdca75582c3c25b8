/* Divides each pool's measured time: first into sleep and CPU time, where no context switches were
 * recorded, and then the CPU time among the pool's samples. Nothing is lost to rounding. */
#include "engine/profile/join/join.h"

#include <math.h>

#define MOST_KEPT_UNSEEN_NS (100 * NS_PER_US)

enum {
    SAMPLES_TO_STAND_ALONE = 8,
    DEVIATIONS_BEYOND_CHANCE = 3
};

typedef struct {
    uint64_t own_ns, weight_ns;
    Portions time; /* to its samples */
    Portions self; /* what they found in the anchors' own code, to the anchors */
    uint64_t self_hooks_ns, samples;
    bool has_seen_own_code;
} Pool;

/* Sleep is judged for a pool together with the zones and inlined calls inside it, since a sample
 * may not tell those from their host. */
typedef struct {
    uint64_t own_ns, weight_ns, stretches;
    Portions sleep;
    bool is_judged;
} Sleeper;

typedef ARRAY(Pool) Pools;

static uint64_t with_lost_samples(const Join *join, uint64_t weight_ns)
{
    return weight_ns + (uint64_t)((double)weight_ns *
                                  share_of(join->samples->lost_ns, join->samples->total_ns));
}

/* Samples come at even steps, so only the ends of a stretch add to the error. A thread's last step
 * is never completed. */
uint64_t join_certain_sleep(const Join *join, uint64_t ns, uint64_t sampled_ns, uint64_t stretches)
{
    uint64_t missing_ns = subtract_or_zero(ns, with_lost_samples(join, sampled_ns));
    double period_ns = (double)join->period_ns;
    double variance = MIN((double)ns * period_ns, (double)stretches * period_ns * period_ns / 2);
    double chance_ns = DEVIATIONS_BEYOND_CHANCE * sqrt(variance) +
                       (double)MIN(stretches, join->profile->threads.count) * period_ns / 2;
    return (double)missing_ns > chance_ns ? missing_ns : 0;
}

static bool is_own_code(const Join *join, const SampleGroup *group)
{
    return join->nodes.items[group->leaf].function == join->anchors.items[group->anchor].function;
}

static void weigh_anchors(Join *join)
{
    ARRAY_EACH(anchor, &join->anchors)
        anchor->weight_ns = anchor->self_weight_ns = 0;
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID)
            continue;
        join->anchors.items[group->anchor].weight_ns += group->weight_ns;
        if (is_own_code(join, group))
            join->anchors.items[group->anchor].self_weight_ns += group->weight_ns;
    }
}

static Pools make_pools(Join *join)
{
    uint64_t *path_ns = memory_alloc(join->anchors.count + 1, sizeof *path_ns);
    ARRAY_EACH(anchor, &join->anchors)
        path_ns[anchor->path] += anchor->own_ns;
    Pools pools = {0};
    ARRAY_EXTEND(&pools, 1); /* that of the top */
    IdMap known = {0};
    ARRAY_EACH(anchor, &join->anchors) {
        bool is_short = join->has_counted && anchor->function != NO_ID &&
                        path_ns[anchor->path] < SAMPLES_TO_STAND_ALONE * join->period_ns;
        uint64_t key = id_pair(is_short, is_short ? anchor->function : anchor->path);
        if (id_map_get(&known, key) == NO_ID)
            id_map_put(&known, key, (uint32_t)known.count);
        anchor->pool = id_map_get(&known, key);
        ARRAY_EXTEND(&pools, (size_t)anchor->pool + 1);
    }
    id_map_free(&known);
    free(path_ns);
    return pools;
}

static uint64_t unsampled_ns(const Join *join, const Anchor *anchor)
{
    return subtract_or_zero(anchor->own_ns, with_lost_samples(join, anchor->weight_ns));
}

/* NULL for a wait, which is known to have slept, and for what a summary holds without a frame and
 * without a host. */
static Sleeper *sleeper_of(const Join *join, Sleeper *sleepers, const Anchor *anchor)
{
    if (anchor->is_wait || (!anchor->has_frame && !join->has_paths))
        return NULL;
    while (!anchor->has_frame)
        anchor = &join->anchors.items[anchor->parent];
    return &sleepers[anchor->pool];
}

/* A thread's samples add up to its CPU time more exactly than any one call's do. So what is still
 * missing in all is spread over the pools that were too short to judge. */
static void spread_remaining_sleep(const Join *join, Sleeper *sleepers, size_t count)
{
    uint64_t own_ns = 0, weight_ns = 0;
    uint64_t stretches = join->profile->threads.count;
    Portions sleep = {0};
    for (Sleeper *each = sleepers; each < sleepers + count; each++) {
        stretches += each->sleep.total ? each->stretches : 0;
        if (each->is_judged)
            continue;
        own_ns += each->own_ns;
        weight_ns += each->weight_ns;
        sleep.all_weight +=
            subtract_or_zero(each->own_ns, with_lost_samples(join, each->weight_ns));
    }
    sleep.total = join_certain_sleep(join, own_ns, weight_ns, stretches);
    for (Sleeper *each = sleepers; each < sleepers + count; each++)
        if (!each->is_judged)
            each->sleep.total = portions_take(
                &sleep, subtract_or_zero(each->own_ns, with_lost_samples(join, each->weight_ns)));
}

/* Each call, and each return from a timed callee, begins a stretch of the anchor's own time. */
static uint64_t count_stretches(const Join *join, const Anchor *anchor)
{
    if (!join->has_paths && anchor->function != NO_ID) {
        const FunctionStats *stats = &join->profile->functions.items[anchor->function];
        return 1 + stats->calls + stats->child_calls;
    }
    uint64_t stretches = 1 + anchor->calls;
    for (AnchorId at = anchor->first_child; at != NO_ID; at = join->anchors.items[at].next_sibling)
        stretches += join->anchors.items[at].calls;
    return stretches;
}

static void estimate_sleep(Join *join, size_t pool_count)
{
    Sleeper *sleepers = memory_alloc(pool_count, sizeof *sleepers);
    ARRAY_EACH(anchor, &join->anchors) {
        Sleeper *sleeper = sleeper_of(join, sleepers, anchor);
        if (!sleeper)
            continue;
        sleeper->own_ns += anchor->own_ns;
        sleeper->stretches += count_stretches(join, anchor);
        sleeper->weight_ns += anchor->weight_ns;
        sleeper->sleep.all_weight += unsampled_ns(join, anchor);
    }
    for (Sleeper *each = sleepers; each < sleepers + pool_count; each++) {
        each->sleep.total =
            join_certain_sleep(join, each->own_ns, each->weight_ns, each->stretches);
        each->is_judged = each->sleep.total || !each->own_ns;
    }
    spread_remaining_sleep(join, sleepers, pool_count);
    ARRAY_EACH(anchor, &join->anchors) {
        Sleeper *sleeper = sleeper_of(join, sleepers, anchor);
        uint64_t ns = sleeper ? portions_take(&sleeper->sleep, unsampled_ns(join, anchor)) : 0;
        anchor->asleep_ns = anchor->is_wait ? unsampled_ns(join, anchor) : MIN(ns, anchor->own_ns);
    }
    free(sleepers);
}

static void give(Join *join, NodeId id, uint64_t ns, Measure part, uint64_t part_ns)
{
    join->nodes.items[id].self_ns += ns;
    join->nodes.items[id].estimated.of[part] += part_ns;
}

/* Waiting stays where it was recorded. So does all the time of a pool without samples. */
static void keep_measured(Join *join, const Pools *pools)
{
    Portions *sleep = memory_alloc(join->anchors.count, sizeof *sleep);
    for (AnchorId id = 0; id < join->anchors.count; id++)
        sleep[id] = (Portions){join->anchors.items[id].asleep_ns, join->anchors.items[id].own_ns};
    for (NodeId at = 0; at < join->measured.count; at++) {
        AnchorId id = join->anchor_of_measured.items[at];
        const Anchor *anchor = &join->anchors.items[id];
        NodeId node = join->node_of_measured.items[at];
        Amounts amounts = join_measured_amounts(join, at);
        uint64_t self_ns = join->measured.items[at].self_ns;
        uint64_t own_ns = amount_of(&amounts, self_ns, MEASURE_CPU);
        uint64_t asleep_ns = portions_take(&sleep[id], own_ns);
        amounts_add(&join->nodes.items[node].recorded, &amounts);
        if (!pools->items[anchor->pool].weight_ns) {
            give(join, node, self_ns, MEASURE_BLOCKED, asleep_ns);
        } else {
            give(join, node, self_ns - own_ns, MEASURE_BLOCKED, 0);
            give(join, anchor->function == NO_ID ? node : anchor->home, asleep_ns, MEASURE_BLOCKED,
                 asleep_ns);
        }
    }
    free(sleep);
}

/* That a few samples all fell into hooks does not mean that the program did not run. */
static double trust_in_hook_samples(const Join *join)
{
    double samples = 0;
    ARRAY_EACH(group, &join->groups)
        samples += group->is_in_hooks ? (double)group->samples : 0;
    return samples / (samples + 0.5);
}

static void give_to_callees(Join *join, Pools *pools)
{
    double trust = trust_in_hook_samples(join);
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID)
            continue;
        Anchor *anchor = &join->anchors.items[group->anchor];
        Pool *pool = &pools->items[anchor->pool];
        group->ns = portions_take(&pool->time, group->weight_ns);
        uint64_t hooks_ns = group->is_in_hooks ? (uint64_t)((double)group->ns * trust) : 0;
        join->nodes.items[group->leaf].estimated.of[MEASURE_SAMPLES] +=
            group->is_in_hooks ? 0 : group->samples;
        if (is_own_code(join, group)) {
            pool->self.total += group->ns;
            pool->self_hooks_ns += hooks_ns;
        } else {
            anchor->callees_ns += group->ns;
            give(join, group->leaf, group->ns, MEASURE_HOOKS, hooks_ns);
        }
    }
}

static uint64_t time_left(const Anchor *anchor)
{
    return subtract_or_zero(anchor->own_ns - anchor->asleep_ns, anchor->callees_ns);
}

/* By measured time, not by samples, so that a function that calls nothing stays exact. */
static void give_to_anchors(Join *join, Pools *pools)
{
    Portions *shares = memory_alloc(join->anchors.count, sizeof *shares);
    ARRAY_EACH(anchor, &join->anchors)
        pools->items[anchor->pool].self.all_weight += time_left(anchor);
    for (AnchorId id = 0; id < join->anchors.count; id++) {
        const Anchor *anchor = &join->anchors.items[id];
        Pool *pool = &pools->items[anchor->pool];
        uint64_t ns = portions_take(&pool->self, time_left(anchor));
        double in_hooks = share_of(pool->self_hooks_ns, pool->self.total);
        shares[id] = (Portions){ns, anchor->self_weight_ns};
        if (!anchor->self_weight_ns)
            give(join, anchor->home, ns, MEASURE_HOOKS, (uint64_t)((double)ns * in_hooks));
    }
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID || !is_own_code(join, group))
            continue;
        const Pool *pool = &pools->items[join->anchors.items[group->anchor].pool];
        uint64_t ns = portions_take(&shares[group->anchor], group->weight_ns);
        give(join, group->leaf, ns, MEASURE_HOOKS,
             (uint64_t)((double)ns * share_of(pool->self_hooks_ns, pool->self.total)));
    }
    free(shares);
}

/* A thread is preempted in whatever code it runs, so that time follows the anchor's samples. That
 * of lodgers stays, since their functions hold it. */
static void divide_preemption(Join *join)
{
    Portions *shares = memory_alloc(join->anchors.count, sizeof *shares);
    for (AnchorId id = 0; id < join->anchors.count; id++) {
        const Anchor *anchor = &join->anchors.items[id];
        shares[id] = (Portions){anchor->queued_ns, anchor->weight_ns};
        give(join, anchor->home, -anchor->queued_ns, MEASURE_BLOCKED, -anchor->queued_ns);
    }
    for (NodeId at = 0; at < join->measured.count; at++) {
        AnchorId id = join->anchor_of_measured.items[at];
        FunctionId function = join->measured.items[at].function;
        if (!join->anchors.items[id].callees_ns ||
            (function != NO_ID && join->functions.items[function].lodged_ns > 0))
            continue;
        uint64_t ns = join_measured_amounts(join, at).of[MEASURE_PREEMPTED];
        shares[id].total += ns;
        give(join, join->node_of_measured.items[at], -ns, MEASURE_PREEMPTED, -ns);
    }
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID)
            continue;
        group->preempted_ns = portions_take(&shares[group->anchor], group->weight_ns);
        give(join, group->leaf, group->preempted_ns, MEASURE_PREEMPTED, group->preempted_ns);
    }
    free(shares);
}

/* A timed function has run, even if its few samples all fell elsewhere. It keeps as much as one
 * more sample would have shown, within a bound that leaves the shares of a whole profile alone. */
static void keep_unseen_own_time(const Join *join, Pools *pools)
{
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID)
            continue;
        const Anchor *anchor = &join->anchors.items[group->anchor];
        Pool *pool = &pools->items[anchor->pool];
        pool->samples += group->samples;
        pool->has_seen_own_code |=
            anchor->function == NO_ID || (is_own_code(join, group) && !group->is_in_hooks);
    }
    ARRAY_EACH(pool, pools) {
        if (pool->has_seen_own_code || !pool->samples)
            continue;
        pool->self.total = MIN(pool->own_ns / (pool->samples + 1), MOST_KEPT_UNSEEN_NS);
        pool->time.total -= pool->self.total;
    }
}

/* No clock ran outside the timed calls, so there the samples' own time counts. */
static void add_time_outside_calls(Join *join, Pool *pool)
{
    Portions extra = {subtract_or_zero(pool->weight_ns, pool->own_ns), pool->weight_ns};
    pool->own_ns += extra.total;
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID || join->anchors.items[group->anchor].function != NO_ID)
            continue;
        ThreadStats *thread = &join->profile->threads.items[group->thread];
        thread->traced_ns += portions_take(&extra, group->weight_ns);
        /* That time may reach beyond the thread's events. */
        if (!join->model->has_totals && thread->first_ns <= thread->last_ns)
            thread->last_ns = MAX(thread->last_ns, thread->first_ns + thread->traced_ns);
    }
}

void join_divide_time(Join *join)
{
    Pools pools = make_pools(join);
    weigh_anchors(join);
    if (join->estimates_waiting) {
        estimate_sleep(join, pools.count);
        join_estimate_queueing(join);
    }
    join_steady_by_counts(join);
    weigh_anchors(join);
    ARRAY_EACH(anchor, &join->anchors) {
        pools.items[anchor->pool].own_ns += anchor->own_ns - anchor->asleep_ns;
        pools.items[anchor->pool].weight_ns += anchor->weight_ns;
    }
    add_time_outside_calls(join, &pools.items[join->anchors.items[0].pool]);
    ARRAY_EACH(pool, &pools)
        pool->time = (Portions){pool->own_ns, pool->weight_ns};
    keep_unseen_own_time(join, &pools);
    keep_measured(join, &pools);
    give_to_callees(join, &pools);
    give_to_anchors(join, &pools);
    divide_preemption(join);
    ARRAY_FREE(&pools);
}
