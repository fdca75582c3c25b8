/* A function's inclusive time is measured, but how much of it was off the CPU is added up along its
 * paths. A summary has none, and a full tree lacks some, so there the function's samples say. */
#include "engine/profile/join/join.h"

static bool tree_is_full(const Join *join)
{
    ARRAY_EACH(function, &join->functions)
        if (function->lodged_ns < 0)
            return true;
    return false;
}

static void estimate_waiting(const Join *join, FunctionId id, Amounts *incl, double queued_share)
{
    const FunctionStats *stats = &join->profile->functions.items[id];
    uint64_t sampled_ns = join->functions.items[id].weight_ns;
    uint64_t running_ns =
        subtract_or_zero(stats->incl_ns, incl->of[MEASURE_BLOCKED] + incl->of[MEASURE_PREEMPTED]);
    uint64_t missing_ns = join_certain_sleep(join, running_ns, sampled_ns, 1 + stats->calls);
    uint64_t usual_ns = (uint64_t)((double)sampled_ns * queued_share);
    uint64_t queued_ns = MIN(missing_ns, subtract_or_zero(usual_ns, incl->of[MEASURE_PREEMPTED]));
    incl->of[MEASURE_PREEMPTED] += queued_ns;
    incl->of[MEASURE_BLOCKED] += missing_ns - queued_ns;
}

/* Estimates may leave a function less CPU time than its own code has, or more than the whole run.
 */
static void bound_cpu_time(const FunctionStats *stats, Amounts *incl, const Amounts *all,
                           uint64_t all_cpu_ns)
{
    static const Measure parts[] = {MEASURE_HOOKS, MEASURE_PREEMPTED, MEASURE_BLOCKED};
    uint64_t room_ns = subtract_or_zero(stats->incl_ns, function_self(stats, MEASURE_CPU));
    uint64_t off_ns = off_cpu_ns(incl), least_ns = subtract_or_zero(stats->incl_ns, all_cpu_ns);
    uint64_t excess_ns = subtract_or_zero(off_ns, room_ns);
    uint64_t lack_ns = subtract_or_zero(MIN(least_ns, room_ns), off_ns);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t *ns = &incl->of[parts[i]];
        uint64_t taken_ns = MIN(excess_ns, subtract_or_zero(*ns, stats->marked->self.of[parts[i]]));
        uint64_t added_ns = MIN(lack_ns, subtract_or_zero(all->of[parts[i]], *ns));
        *ns += added_ns - taken_ns;
        excess_ns -= taken_ns;
        lack_ns -= added_ns;
    }
}

void join_complete_inclusive(Join *join, const Amounts *all, uint64_t all_ns)
{
    uint64_t sampled_ns = 0;
    ARRAY_EACH(group, &join->groups)
        sampled_ns += group->weight_ns;
    double queued_share = sampled_ns ? (double)all->of[MEASURE_PREEMPTED] / (double)sampled_ns : 0;
    bool is_full = tree_is_full(join);
    for (FunctionId id = 0; id < join->functions.count; id++) {
        FunctionStats *stats = &join->profile->functions.items[id];
        /* A host may itself lodge elsewhere, and its sum then hides that. */
        if (!stats->identity ||
            (join->has_paths && !(is_full && join->functions.items[id].lodged_ns)))
            continue;
        stats->lacks_paths = stats->incl_ns > stats->self_ns;
        Amounts *incl = &join_marked_sums(stats)->incl;
        FunctionKind kind = stats->identity->kind;
        if (join->estimates_waiting && (kind == FUNCTION_CODE || kind == FUNCTION_LIBRARY))
            estimate_waiting(join, id, incl, queued_share);
        bound_cpu_time(stats, incl, all, amount_of(all, all_ns, MEASURE_CPU));
    }
}
