#include "engine/query/functions.h"

#include "engine/query/estimates.h"

#include <stdio.h>

uint64_t function_figure(const FunctionStats *stats, FunctionOrder order)
{
    if (order < BY_INCL)
        return function_self(stats, order_measure(order));
    switch (order) {
    case BY_CALLS:
        return stats->calls;
    case BY_MEAN:
        return stats->timing == TIMING_SAMPLED ? 0 : stats->incl_ns / MAX(stats->calls, 1);
    case BY_P50:
        return stats->p50_ns;
    case BY_P99:
        return stats->p99_ns;
    case BY_MAX:
        return stats->max_ns;
    case BY_NAME:
        return 0;
    default:
        return function_incl(stats, order_measure(order));
    }
}

/* The other measures add an order each, under their own names. */
static const struct {
    FunctionOrder order;
    const char *name, *title;
} plain_orders[] = {
    {BY_SELF, "self", "self time"},  {BY_INCL, "incl", "inclusive time"},
    {BY_CALLS, "calls", "calls"},    {BY_MEAN, "mean", "time per call"},
    {BY_P50, "p50", "median call"},  {BY_P99, "p99", "99th percentile"},
    {BY_MAX, "max", "slowest call"}, {BY_NAME, "name", "name"},
};

static Measure measure_at_choice(size_t index)
{
    return (Measure)(MEASURE_CPU + index - COUNT_OF(plain_orders));
}

const char *function_order_name(size_t index)
{
    if (index < COUNT_OF(plain_orders))
        return plain_orders[index].name;
    return measure_spec(measure_at_choice(index))->name;
}

FunctionOrder function_order_named(const char *name)
{
    for (size_t i = 0; function_order_name(i); i++)
        if (string_equal(function_order_name(i), name))
            return i < COUNT_OF(plain_orders) ? plain_orders[i].order
                                              : by_self(measure_at_choice(i));
    return BY_SELF;
}

Figure function_order_title(const TraceInfo *info, FunctionOrder order)
{
    Figure title;
    snprintf(title.text, sizeof title.text, "%s%s", order >= BY_INCL ? "inclusive " : "",
             measure_title(info, order_measure(order)));
    for (size_t i = 0; i < COUNT_OF(plain_orders); i++)
        if (plain_orders[i].order == order)
            snprintf(title.text, sizeof title.text, "%s", plain_orders[i].title);
    return title;
}

unsigned function_order_needs(FunctionOrder order)
{
    bool is_of_calls = order >= BY_CALLS && order <= BY_MAX;
    return is_of_calls ? CAN_COUNT_CALLS : measure_spec(order_measure(order))->needs;
}

const char *function_kind_name(FunctionKind kind)
{
    static const char *const names[] = {[FUNCTION_CODE] = "function",
                                        [FUNCTION_ZONE] = "zone",
                                        [FUNCTION_SYNTHETIC] = "synthetic",
                                        [FUNCTION_LIBRARY] = "library"};
    return names[kind];
}

double counter_per_call(const FunctionStats *stats, size_t counter)
{
    return share_of(function_incl(stats, counter_measure(counter)), stats->marked->counter_calls);
}

double function_ns_per_unit(const FunctionStats *stats)
{
    return share_of(stats->marked->valued_ns, stats->marked->value_sum);
}

bool profile_has_waited(const Profile *profile)
{
    return off_cpu_ns(&profile->amounts) > profile->traced_ns / 100;
}

typedef struct {
    uint64_t figure;
    const Function *identity;
    FunctionId id;
    uint64_t asleep_ns; /* by CPU time, a sleeper comes last among equals */
} RankedFunction;

static int compare_ranked(const void *left, const void *right)
{
    const RankedFunction *a = left;
    const RankedFunction *b = right;
    if (a->figure != b->figure)
        return COMPARE(b->figure, a->figure);
    if (a->asleep_ns != b->asleep_ns)
        return COMPARE(a->asleep_ns, b->asleep_ns);
    int by_name = strcmp(a->identity->name, b->identity->name);
    return by_name ? by_name : strcmp(a->identity->location, b->identity->location);
}

FunctionList query_functions(const Profile *profile, const FunctionQuery *query)
{
    ARRAY(RankedFunction) ranked = {0};
    bool is_by_cpu = query->order == function_order_named(measure_spec(MEASURE_CPU)->name);
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = &profile->functions.items[id];
        if (function_is_listed(stats) && regex_matches(query->filter, stats->identity->name))
            ARRAY_PUSH(&ranked,
                       (RankedFunction){function_figure(stats, query->order), stats->identity, id,
                                        is_by_cpu ? function_self(stats, MEASURE_BLOCKED) : 0});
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
    if (stats->timing != TIMING_EXACT)
        return 0; /* samples tell its time from the hooks' */
    if (profile->amounts.of[MEASURE_HOOKS])
        return share_of(function_self(stats, MEASURE_HOOKS), stats->self_ns);
    return hook_share(profile, (double)function_hooked_calls(stats) + (double)stats->child_calls,
                      stats->self_ns);
}

bool function_is_mostly_hooks(const Profile *profile, const FunctionStats *stats)
{
    /* A thin wrapper of long work is mostly hooks too, but nobody is misled by its row. */
    double share = function_hook_share(profile, stats);
    return share > 0.5 && share * share_of(stats->self_ns, stats->incl_ns) > 0.05;
}

double profile_hook_share(const Profile *profile)
{
    uint64_t hooks_ns = profile_total(profile, MEASURE_HOOKS);
    uint64_t running_ns = profile_total(profile, MEASURE_CPU) + hooks_ns;
    if (hooks_ns)
        return share_of(hooks_ns, running_ns);
    return hook_share(profile, 2 * (double)(profile->calls - profile->counted_calls), running_ns);
}
