/* A tree that is full has no node for further paths. The functions on them still have their own
 * figures, but their time lodges in a host: the node of a caller, or of [more calls]. What samples
 * take from a host is therefore taken in part from the lodgers, and not all from its function. */
#include "engine/profile/join/join.h"

void join_find_lodgers(Join *join)
{
    ARRAY_EACH(node, &join->measured)
        if (node->function != NO_ID)
            join->functions.items[node->function].lodged_ns += (int64_t)node->self_ns;
    for (FunctionId id = 0; id < join->profile->functions.count; id++)
        join->functions.items[id].lodged_ns -= (int64_t)join->profile->functions.items[id].self_ns;
}

/* The CPU time of a function that its own nodes do not hold. */
static uint64_t lodging_ns(const Join *join, FunctionId id)
{
    const FunctionStats *stats = &join->profile->functions.items[id];
    int64_t ns = -join->functions.items[id].lodged_ns;
    return ns > 0 ? MIN((uint64_t)ns, amount_of(&stats->marked->self, stats->self_ns, MEASURE_CPU))
                  : 0;
}

void join_charge_lodgers(Join *join)
{
    uint64_t *before_ns = memory_alloc(join->functions.count + 1, sizeof *before_ns);
    uint64_t *after_ns = memory_alloc(join->functions.count + 1, sizeof *after_ns);
    ARRAY_EACH(node, &join->measured)
        if (node->function != NO_ID)
            before_ns[node->function] += node->self_ns;
    ARRAY_EACH(node, &join->nodes)
        if (node->function != NO_ID)
            after_ns[node->function] += amount_of(&node->estimated, node->self_ns, MEASURE_CPU);
    FunctionStats *functions = join->profile->functions.items;
    Portions charge = {0};
    for (FunctionId id = 0; id < join->functions.count; id++) {
        charge.all_weight += lodging_ns(join, id);
        int64_t lodged_ns = join->functions.items[id].lodged_ns;
        if (lodged_ns <= 0)
            continue;
        Portions taken = {subtract_or_zero(before_ns[id], after_ns[id]), before_ns[id]};
        uint64_t ns = portions_take(&taken, (uint64_t)lodged_ns);
        functions[id].self_ns += ns;
        charge.total += ns;
    }
    charge.total = MIN(charge.total, charge.all_weight);
    for (FunctionId id = 0; id < join->functions.count; id++)
        functions[id].self_ns -= portions_take(&charge, lodging_ns(join, id));
    free(before_ns);
    free(after_ns);
}
