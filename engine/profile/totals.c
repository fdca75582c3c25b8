/* Adds the totals of summary and tree captures to the sums. */
#include "engine/profile/sums.h"

static void add_durations(Histogram *histogram, const FunctionTotals *totals)
{
    for (size_t i = 0; i < totals->bucket_count; i++) {
        const DurationBucket *bucket = &totals->buckets[i];
        if (!bucket->count)
            continue;
        uint64_t middle = bucket->low_ns + (bucket->high_ns - bucket->low_ns) / 2;
        middle = MIN(MAX(middle, totals->min_ns), totals->max_ns);
        histogram_add_to_bucket(histogram, histogram_bucket(middle), bucket->count);
        histogram->min = MIN(histogram->min, MIN(totals->min_ns, totals->max_ns));
        histogram->max = MAX(histogram->max, totals->max_ns);
    }
}

static void add_function(Model *model, const FunctionTotals *totals, bool has_paths)
{
    FunctionId id = catalog_site(model->catalog, totals->site)->function;
    FunctionSums *function = model_function(model, id);
    function->calls += totals->calls;
    function->self_ns += totals->self_ns;
    function->incl_ns += totals->incl_ns;
    add_durations(&function->durations, totals);
    function->usual_range = 0;

    uint64_t child_calls = has_paths ? 0 : totals->child_calls;
    if (!totals->unfinished && !child_calls && !totals->value_count && !totals->counters.calls)
        return;
    RareSums *rare = model_rare(model, id);
    rare->unfinished += totals->unfinished;
    rare->child_calls += child_calls;
    rare->marked.value_count += totals->value_count;
    rare->marked.value_sum += totals->value_sum;
    rare->marked.valued_ns += totals->valued_ns;
    rare->marked.counter_calls += totals->counters.calls;
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        rare->marked.incl.of[counter_measure(i)] += totals->counters.total[i];
        rare->marked.self.of[counter_measure(i)] += totals->counters.self[i];
    }
}

typedef struct {
    SumIds ids;
    uint32_t first_child, next_sibling;
    uint64_t incl_ns;
} PathWalk;

/* Depth-first, so that a recursive link gets the time of its outermost path alone.
 * Entry `top` stands for the thread. */
static void add_link_times(Model *model, const ThreadTotals *totals, PathWalk *walk, uint32_t top)
{
    for (uint32_t at = top; at != NO_ID;) {
        uint32_t child = walk[at].first_child;
        if (child != NO_ID) {
            walk[at].first_child = walk[child].next_sibling;
            model->links.items[model->links.items[walk[child].ids.link].pair].open++;
            at = child;
        } else if (at == top) {
            at = NO_ID;
        } else {
            LinkSums *link = &model->links.items[walk[at].ids.link];
            uint32_t parent = totals->paths[at].parent < at ? totals->paths[at].parent : top;
            link->incl_ns += --model->links.items[link->pair].open == 0 ? walk[at].incl_ns : 0;
            walk[parent].incl_ns += walk[at].incl_ns;
            at = parent;
        }
    }
}

static void add_paths(Model *model, const ThreadTotals *totals, SumIds thread_ids)
{
    uint32_t top = (uint32_t)totals->path_count;
    PathWalk *walk = memory_alloc(totals->path_count + 1, sizeof *walk);
    walk[top] = (PathWalk){thread_ids, NO_ID, NO_ID, 0};
    for (uint32_t i = 0; i < top; i++) {
        const PathTotals *path = &totals->paths[i];
        PathWalk *parent = &walk[path->parent < i ? path->parent : top];
        SumIds ids = model_find_sums(model, &parent->ids, path->site);
        walk[i] = (PathWalk){ids, NO_ID, parent->first_child, path->self_ns};
        parent->first_child = i;
        model->nodes.items[ids.node].calls += path->calls;
        model->nodes.items[ids.node].self_ns += path->self_ns;
        model->links.items[ids.link].calls += path->calls;
    }
    add_link_times(model, totals, walk, top);
    free(walk);
}

void model_take_totals(void *context, const ThreadTotals *totals)
{
    Model *model = context;
    model_make_current(model, NO_ID);
    if (model->marks)
        marks_add_totals(model->marks, totals);
    ThreadSums *thread = model_thread(model, totals->thread);
    model->has_totals = thread->has_totals = true;
    for (size_t i = 0; i < totals->function_count; i++) {
        add_function(model, &totals->functions[i], totals->path_count > 0);
        thread->stats.calls += totals->functions[i].calls;
        thread->stats.traced_ns += totals->functions[i].self_ns;
    }
    add_paths(model, totals, thread->placed.items[0].target.ids);
    for (size_t i = totals->open_depth; i-- > 0;) {
        FunctionId function = catalog_site(model->catalog, totals->open_stack[i])->function;
        model_function(model, function);
        ARRAY_PUSH(&thread->stats.open_stack, function);
    }
    thread->stats.events += totals->events;
    thread->stats.first_ns = MIN(thread->stats.first_ns, totals->from_ns);
    thread->stats.last_ns = MAX(thread->stats.last_ns, totals->from_ns + totals->span_ns);
    thread->totals_end_ns = MAX(thread->totals_end_ns, totals->end_ns);
    model->unmatched_exits += totals->unmatched_exits;
}
