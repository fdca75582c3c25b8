/* Brings the profile's functions, threads and paths into line with the new tree. */
#include "engine/profile/join/join.h"

/* Of a node with all below it, or of a function's outermost nodes. */
typedef struct {
    uint64_t ns;
    Amounts recorded, estimated;
} Subtree;

typedef struct {
    uint64_t self_ns; /* the change, which may wrap */
    Amounts self;     /* estimated */
    Subtree incl;
    uint32_t open;
    Portions calls; /* of a counted function, those that no path has */
} FunctionChange;

static void add_subtree(Subtree *sum, const Subtree *more)
{
    sum->ns += more->ns;
    amounts_add(&sum->recorded, &more->recorded);
    amounts_add(&sum->estimated, &more->estimated);
}

static Subtree *sum_subtrees(const Join *join)
{
    Subtree *subtrees = memory_alloc(join->nodes.count, sizeof *subtrees);
    for (size_t id = join->nodes.count; id-- > 0;) {
        const JoinedNode *node = &join->nodes.items[id];
        add_subtree(&subtrees[id], &(Subtree){node->self_ns, node->recorded, node->estimated});
        if (id != ROOT_NODE)
            add_subtree(&subtrees[node->parent], &subtrees[id]);
    }
    return subtrees;
}

/* Depth-first, so that a recursion counts once. */
static void sum_outermost(const Join *join, const Subtree *subtrees, FunctionChange *changes)
{
    NodeId *first_child = memory_alloc(join->nodes.count, sizeof *first_child);
    NodeId *next_sibling = memory_alloc(join->nodes.count, sizeof *next_sibling);
    for (NodeId id = ROOT_NODE + 1; id < join->nodes.count; id++) {
        next_sibling[id] = first_child[join->nodes.items[id].parent];
        first_child[join->nodes.items[id].parent] = id;
    }
    for (NodeId at = ROOT_NODE; at != NO_ID;) {
        NodeId child = first_child[at];
        FunctionId function = join->nodes.items[child ? child : at].function;
        if (child && function != NO_ID && changes[function].open++ == 0)
            add_subtree(&changes[function].incl, &subtrees[child]);
        if (!child && function != NO_ID)
            changes[function].open--;
        first_child[at] = next_sibling[child];
        at = child ? child : join->nodes.items[at].parent;
    }
    free(first_child);
    free(next_sibling);
}

/* Calls are counted by function, so those of a path are estimates, by the time in its own code. */
static void divide_counted_calls(Join *join, FunctionChange *changes)
{
    for (FunctionId id = 0; id < join->profile->functions.count; id++)
        changes[id].calls.total = join->profile->functions.items[id].calls;
    for (int pass = 0; pass < 2; pass++) {
        for (NodeId id = 0; id < join->nodes.count; id++) {
            JoinedNode *node = &join->nodes.items[id];
            if (role_of(join, node->function) != ROLE_COUNTED)
                continue;
            Portions *calls = &changes[node->function].calls;
            uint64_t weight = MAX(node->self_ns + node->calls, 1);
            if (pass == 0) {
                calls->total = subtract_or_zero(calls->total, node->calls);
                calls->all_weight += weight;
            } else {
                node->calls += portions_take(calls, weight);
            }
        }
    }
}

static void update_inclusive(FunctionStats *stats, const Subtree *incl)
{
    MarkedSums *marked = join_marked_sums(stats);
    if (stats->timing != TIMING_EXACT || stats->identity->kind == FUNCTION_LIBRARY) {
        stats->incl_ns = MAX(incl->ns, stats->self_ns);
        for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
            marked->incl.of[measure] = incl->recorded.of[measure];
    }
    amounts_add(&marked->incl, &incl->estimated);
    if ((int64_t)marked->incl.of[MEASURE_PREEMPTED] < 0)
        marked->incl.of[MEASURE_PREEMPTED] = 0;
}

static void update_self(Join *join, FunctionId id, const FunctionChange *change)
{
    FunctionStats *stats = &join->profile->functions.items[id];
    if (!stats->identity) {
        stats->identity = catalog_function(join->catalog, id);
        stats->timing = TIMING_SAMPLED;
    }
    int64_t added_cpu_ns = (int64_t)(change->self_ns - off_cpu_ns(&change->self));
    if (stats->timing == TIMING_EXACT && stats->identity->kind == FUNCTION_LIBRARY &&
        added_cpu_ns >= (int64_t)WORTH_A_ROW_NS)
        stats->calls_are_partial = true;
    stats->self_ns += change->self_ns;
    amounts_add(&join_marked_sums(stats)->self, &change->self);
}

static void update_functions(Join *join, FunctionChange *changes)
{
    Profile *profile = join->profile;
    while (profile->functions.count < join->functions.count)
        ARRAY_PUSH(&profile->functions,
                   (FunctionStats){.marked = &no_marked_sums, .detail = &no_call_detail});
    bool *is_in_tree = memory_alloc(join->functions.count + 1, sizeof *is_in_tree);
    ARRAY_EACH(node, &join->measured)
        if (node->function != NO_ID)
            changes[node->function].self_ns -= node->self_ns;
    ARRAY_EACH(node, &join->nodes) {
        if (node->function == NO_ID)
            continue;
        is_in_tree[node->function] = true;
        changes[node->function].self_ns += node->self_ns;
        amounts_add(&changes[node->function].self, &node->estimated);
    }
    for (FunctionId id = 0; id < join->functions.count; id++)
        if (is_in_tree[id])
            update_self(join, id, &changes[id]);
    join_charge_lodgers(join); /* until then, a host's self time may be below zero */
    for (FunctionId id = 0; id < join->functions.count; id++)
        if (is_in_tree[id])
            update_inclusive(&profile->functions.items[id], &changes[id].incl);
    free(is_in_tree);
}

/* The sleep that was estimated goes to the threads whose samples fall short of their time. */
static void update_threads(Join *join, const Amounts *estimated)
{
    Profile *profile = join->profile;
    uint64_t *sampled_ns = memory_alloc(profile->threads.count + 1, sizeof *sampled_ns);
    Portions hooks = {estimated->of[MEASURE_HOOKS]}, sleep = {estimated->of[MEASURE_BLOCKED]};
    Portions queued = {estimated->of[MEASURE_PREEMPTED]};
    ARRAY_EACH(group, &join->groups) {
        hooks.all_weight += group->anchor != NO_ID && group->is_in_hooks ? group->ns : 0;
        queued.all_weight += group->preempted_ns;
    }
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID)
            continue;
        Amounts *amounts = &profile->threads.items[group->thread].amounts;
        sampled_ns[group->thread] += group->weight_ns;
        amounts->of[MEASURE_PREEMPTED] += portions_take(&queued, group->preempted_ns);
        if (group->is_in_hooks)
            amounts->of[MEASURE_HOOKS] += portions_take(&hooks, group->ns);
        else
            amounts->of[MEASURE_SAMPLES] += group->samples;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < profile->threads.count; i++) {
            ThreadStats *thread = &profile->threads.items[i];
            uint64_t missing_ns = subtract_or_zero(thread_total(thread, MEASURE_CPU) +
                                                       thread->amounts.of[MEASURE_HOOKS],
                                                   sampled_ns[i]);
            if (pass == 0)
                sleep.all_weight += missing_ns;
            else
                thread->amounts.of[MEASURE_BLOCKED] += portions_take(&sleep, missing_ns);
        }
    }
    free(sampled_ns);
}

static void replace_paths(Join *join)
{
    Profile *profile = join->profile;
    profile->nodes.count = 0;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        ARRAY_FREE(&profile->path_amounts[measure]);
    ARRAY_EACH(node, &join->nodes) {
        ARRAY_PUSH(&profile->nodes,
                   (PathNode){node->parent, node->function, node->calls, 0, node->self_ns});
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
            uint64_t amount = node->recorded.of[measure] + node->estimated.of[measure];
            if (!amount)
                continue;
            ARRAY_EXTEND(&profile->path_amounts[measure], profile->nodes.count);
            *ARRAY_LAST(&profile->path_amounts[measure]) = amount;
        }
    }
    ARRAY_EACH(thread, &profile->threads)
        if (thread->node != NO_ID)
            thread->node = join->node_of_measured.items[thread->node];
}

/* A summary keeps no paths, so this is the last moment at which the callers are known. */
static void charge_unhooked(Join *join)
{
    FunctionId *callers = memory_alloc(join->nodes.count, sizeof *callers);
    callers[ROOT_NODE] = NO_ID;
    for (NodeId id = ROOT_NODE + 1; id < join->nodes.count; id++) {
        const JoinedNode *node = &join->nodes.items[id];
        callers[id] = profile_charge_unhooked(join->profile, callers[node->parent], node->function,
                                              &(UnhookedCost){node->self_ns, node->estimated});
    }
    free(callers);
}

/* A thread that only samples know may have none in the range. */
static void drop_empty_threads(Profile *profile)
{
    size_t kept = 0;
    ARRAY_EACH(thread, &profile->threads)
        if (thread->first_ns != UINT64_MAX || thread->calls)
            profile->threads.items[kept++] = *thread;
    profile->threads.count = kept;
}

void join_update_profile(Join *join)
{
    Subtree *subtrees = sum_subtrees(join);
    FunctionChange *changes = memory_alloc(join->functions.count + 1, sizeof *changes);
    sum_outermost(join, subtrees, changes);
    divide_counted_calls(join, changes);
    update_functions(join, changes);
    Amounts all = subtrees[ROOT_NODE].recorded;
    amounts_add(&all, &subtrees[ROOT_NODE].estimated);
    join_complete_inclusive(join, &all, subtrees[ROOT_NODE].ns);
    update_threads(join, &subtrees[ROOT_NODE].estimated);
    if (join->has_paths)
        replace_paths(join);
    else
        charge_unhooked(join);
    drop_empty_threads(join->profile);
    free(changes);
    free(subtrees);
}
