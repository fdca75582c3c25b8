#include "engine/calls/overhead.h"

#include "engine/base/units.h"

typedef struct {
    uint64_t raw_ns, corrected_ns;
    double owed_ns; /* cost not yet taken out */
    bool has_started;
} ThreadClock;

struct Overhead {
    const TraceInfo *info;
    CallSink next;
    ARRAY(ThreadClock) clocks;
    ARRAY(CallStep) steps;
    ARRAY(bool) site_reads_counters;
};

Overhead *overhead_create(const TraceInfo *info, CallSink next)
{
    Overhead *overhead = NEW(Overhead);
    overhead->info = info;
    overhead->next = next;
    return overhead;
}

void overhead_free(Overhead *overhead)
{
    if (!overhead)
        return;
    ARRAY_FREE(&overhead->clocks);
    ARRAY_FREE(&overhead->steps);
    ARRAY_FREE(&overhead->site_reads_counters);
    free(overhead);
}

static uint64_t advance_clock(ThreadClock *clock, uint64_t time, double hook_ns)
{
    if (!clock->has_started)
        *clock = (ThreadClock){time, time, 0, true};
    uint64_t elapsed = time - clock->raw_ns;
    uint64_t deducted = clock->owed_ns < (double)elapsed ? (uint64_t)clock->owed_ns : elapsed;
    /* A coarse clock makes some intervals too short and the next too long, so one hook carries. */
    if (elapsed)
        clock->owed_ns = MIN(clock->owed_ns - (double)deducted, hook_ns);
    clock->raw_ns = time;
    clock->corrected_ns += elapsed - deducted;
    return clock->corrected_ns;
}

/* A call's counters come at its end. From then on, calls from its site also pay at their start. */
static bool *reads_counters(Overhead *overhead, SiteId site)
{
    ARRAY_EXTEND(&overhead->site_reads_counters, (size_t)site + 1);
    return &overhead->site_reads_counters.items[site];
}

static void correct_steps(void *context, const StepBatch *batch)
{
    Overhead *overhead = context;
    double hook_ns = overhead->info->hook_ns;
    double read_ns = (double)overhead->info->counter_read_ns;
    ARRAY_EXTEND(&overhead->clocks, (size_t)batch->thread + 1);
    ThreadClock *clock = &overhead->clocks.items[batch->thread];
    CallStep *steps = ARRAY_RESERVE(&overhead->steps, batch->count);
    bool follows_counters = false;
    for (size_t i = 0; i < batch->count; i++) {
        CallStep step = batch->steps[i];
        bool is_counters = step.kind == STEP_MARK && batch->marks[step.id].kind == MARK_COUNTERS;
        clock->owed_ns += is_counters ? read_ns : 0;
        step.time = advance_clock(clock, step.time, hook_ns);
        if (step.kind != STEP_MARK && !step.flags)
            clock->owed_ns += hook_ns;
        if (step.kind == STEP_END && read_ns > 0)
            *reads_counters(overhead, step.id) = follows_counters;
        if (step.kind == STEP_BEGIN && read_ns > 0 && *reads_counters(overhead, step.id))
            clock->owed_ns += read_ns;
        follows_counters = is_counters;
        steps[i] = step;
    }
    StepBatch corrected = *batch;
    corrected.steps = steps;
    overhead->next.steps(overhead->next.context, &corrected);
}

static uint64_t cost_of(const TraceInfo *info, double hooks, double counter_reads)
{
    double cost = hooks * info->hook_ns + counter_reads * (double)info->counter_read_ns;
    return cost < 1e19 ? (uint64_t)cost : UINT64_MAX;
}

/* Gives it buckets of its own, which the caller frees. */
static void correct_function(const TraceInfo *info, FunctionTotals *function)
{
    double calls = (double)function->calls;
    double reads = 2 * (double)function->counters.calls;
    uint64_t own_cost = cost_of(info, calls + (double)function->child_calls, reads);
    uint64_t outer_calls = function->outer_calls ? function->outer_calls : function->calls;
    uint64_t whole_cost =
        cost_of(info, (double)outer_calls + 2 * (double)function->inner_calls, reads);
    uint64_t cost_a_call = whole_cost / MAX(function->calls, 1);
    function->self_ns = subtract_or_zero(function->self_ns, own_cost);
    function->incl_ns = MAX(subtract_or_zero(function->incl_ns, whole_cost), function->self_ns);
    function->min_ns = subtract_or_zero(function->min_ns, cost_a_call);
    function->max_ns = subtract_or_zero(function->max_ns, cost_a_call);
    DurationBucket *buckets =
        memory_copy(function->buckets, function->bucket_count * sizeof *buckets);
    for (size_t i = 0; i < function->bucket_count; i++) {
        buckets[i].low_ns = subtract_or_zero(buckets[i].low_ns, cost_a_call);
        buckets[i].high_ns = subtract_or_zero(buckets[i].high_ns, cost_a_call);
    }
    function->buckets = buckets;
}

static void correct_totals(void *context, const ThreadTotals *totals)
{
    const Overhead *overhead = context;
    FunctionTotals *functions =
        memory_copy(totals->functions, totals->function_count * sizeof *functions);
    for (size_t i = 0; i < totals->function_count; i++)
        correct_function(overhead->info, &functions[i]);

    PathTotals *paths = memory_copy(totals->paths, totals->path_count * sizeof *paths);
    for (size_t i = 0; i < totals->path_count; i++) {
        uint64_t cost = cost_of(overhead->info, (double)paths[i].calls, 0);
        paths[i].self_ns = subtract_or_zero(paths[i].self_ns, cost);
        if (paths[i].parent < i)
            paths[paths[i].parent].self_ns = subtract_or_zero(paths[paths[i].parent].self_ns, cost);
    }

    ThreadTotals corrected = *totals;
    corrected.functions = functions;
    corrected.paths = paths;
    overhead->next.totals(overhead->next.context, &corrected);
    for (size_t i = 0; i < totals->function_count; i++)
        free((void *)functions[i].buckets);
    free(functions);
    free(paths);
}

CallSink overhead_sink(Overhead *overhead)
{
    return (CallSink){overhead, correct_steps, correct_totals};
}
