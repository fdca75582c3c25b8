#include "engine/query/functions.h"

#include "engine/base/units.h"

uint64_t function_figure(const FunctionStats *stats, FunctionOrder order)
{
    switch (order) {
    case BY_SELF:
        return stats->self_ns;
    case BY_INCL:
        return stats->incl_ns;
    case BY_CALLS:
        return stats->calls;
    case BY_MEAN:
        return stats->incl_ns / MAX(stats->calls, 1);
    case BY_P50:
        return stats->p50_ns;
    case BY_P99:
        return stats->p99_ns;
    case BY_MAX:
        return stats->max_ns;
    case BY_CPU:
        return subtract_or_zero(stats->self_ns, waiting_total(stats->measures->self_waiting));
    case BY_BLOCKED:
        return stats->measures->self_waiting.blocked_ns;
    case BY_PREEMPTED:
        return stats->measures->self_waiting.preempted_ns;
    case BY_NAME:
        break;
    }
    return 0;
}

static const struct {
    const char *name, *title;
    unsigned needs;
} orders[] = {
    [BY_SELF] = {"self", "self time"},
    [BY_INCL] = {"incl", "inclusive time"},
    [BY_CALLS] = {"calls", "calls", CAN_COUNT_CALLS},
    [BY_MEAN] = {"mean", "time per call", CAN_COUNT_CALLS},
    [BY_P50] = {"p50", "median call", CAN_COUNT_CALLS},
    [BY_P99] = {"p99", "99th percentile", CAN_COUNT_CALLS},
    [BY_MAX] = {"max", "slowest call", CAN_COUNT_CALLS},
    [BY_CPU] = {"cpu", "CPU time", CAN_SHOW_WAITING},
    [BY_BLOCKED] = {"blocked", "blocked time", CAN_SHOW_WAITING},
    [BY_PREEMPTED] = {"preempted", "preempted time", CAN_SHOW_WAITING},
    [BY_NAME] = {"name", "name"},
};

const char *function_order_name(size_t order)
{
    return order < COUNT_OF(orders) ? orders[order].name : NULL;
}

const char *function_order_title(FunctionOrder order)
{
    return orders[order].title;
}

unsigned function_order_needs(FunctionOrder order)
{
    return orders[order].needs;
}

double counter_per_call(const FunctionStats *stats, size_t counter)
{
    return share_of(stats->measures->counters.total[counter], stats->measures->counters.calls);
}

double function_ns_per_unit(const FunctionStats *stats)
{
    return share_of(stats->measures->valued_ns, stats->measures->value_sum);
}

static uint64_t waited_ns(const Profile *profile)
{
    uint64_t waited = 0;
    ARRAY_EACH(thread, &profile->threads)
        waited += waiting_total(thread->waiting);
    return waited;
}

bool profile_has_waited(const Profile *profile)
{
    return waited_ns(profile) > profile->traced_ns / 100;
}

typedef struct {
    uint64_t figure;
    const Function *identity;
    FunctionId id;
} RankedFunction;

static int compare_ranked(const void *left, const void *right)
{
    const RankedFunction *a = left;
    const RankedFunction *b = right;
    if (a->figure != b->figure)
        return COMPARE(b->figure, a->figure);
    int by_name = strcmp(a->identity->name, b->identity->name);
    return by_name ? by_name : strcmp(a->identity->location, b->identity->location);
}

FunctionList query_functions(const Profile *profile, const FunctionQuery *query)
{
    ARRAY(RankedFunction) ranked = {0};
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = &profile->functions.items[id];
        if (function_is_listed(stats) && regex_matches(query->filter, stats->identity->name))
            ARRAY_PUSH(&ranked,
                       (RankedFunction){function_figure(stats, query->order), stats->identity, id});
    }
    ARRAY_SORT(&ranked, compare_ranked);
    FunctionList rows = {0};
    for (size_t i = 0; i < ranked.count && (!query->limit || i < query->limit); i++)
        ARRAY_PUSH(&rows, ranked.items[query->reversed ? ranked.count - 1 - i : i].id);
    ARRAY_FREE(&ranked);
    return rows;
}

static double hook_share(const Profile *profile, double hooks, uint64_t measured_ns)
{
    if (profile->overhead_subtracted || measured_ns == 0)
        return 0;
    return MIN(1, hooks * profile->info.hook_ns / (double)measured_ns);
}

double function_hook_share(const Profile *profile, const FunctionStats *stats)
{
    return hook_share(profile, (double)stats->calls + (double)stats->child_calls, stats->self_ns);
}

bool function_is_mostly_hooks(const Profile *profile, const FunctionStats *stats)
{
    /* A thin wrapper of long work is mostly hooks too, but nobody is misled by its row. */
    double share = function_hook_share(profile, stats);
    return share > 0.5 && share * share_of(stats->self_ns, stats->incl_ns) > 0.05;
}

double profile_hook_share(const Profile *profile)
{
    uint64_t running_ns = subtract_or_zero(profile->traced_ns, waited_ns(profile));
    return hook_share(profile, 2 * (double)profile->calls, running_ns);
}
