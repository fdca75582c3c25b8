/* Calls that the inner loop cannot take: on a new path, with flags or marks, or open for long. */
#include "engine/profile/sums.h"

static void count_open(Model *model, SumIds ids, int change)
{
    model->functions.items[ids.function].open += change;
    model->links.items[model->links.items[ids.link].pair].open += change;
}

static void count_stack(Model *model, ThreadId id, int change)
{
    for (size_t i = 1; id != NO_ID && i < model->threads.items[id].placed.count; i++)
        count_open(model, model->threads.items[id].placed.items[i].target.ids, change);
}

void model_make_current(Model *model, ThreadId thread)
{
    if (model->current == thread)
        return;
    count_stack(model, model->current, -1);
    count_stack(model, thread, +1);
    model->current = thread;
}

static SumTarget target_of_tally(const Model *model, uint32_t index)
{
    const PathTally *tally = &model->tallies[index];
    const TallyTarget *target = &model->targets[index];
    return (SumTarget){
        {tally->node, target->link, tally->function}, target->is_outer_call, target->is_outer_link};
}

void model_empty_tally(Model *model, uint32_t index)
{
    PathTally *tally = &model->tallies[index];
    if (tally->calls)
        model_add_calls(model, (NodeId)(tally->key >> 32), target_of_tally(model, index),
                        tally->calls, tally->incl_ns);
    tally->calls = tally->incl_ns = 0;
}

/* No open call refers to the tally that this evicts, since all are placed. */
static void start_tally(Model *model, uint64_t key, SumTarget target)
{
    uint32_t first = first_tally_for(key);
    if (model->tallies[first].key == key || model->tallies[first + 1].key == key)
        return;
    model_empty_tally(model, first + 1);
    model->tallies[first + 1] = model->tallies[first];
    model->targets[first + 1] = model->targets[first];
    model->tallies[first] = (PathTally){key, 0, 0, target.ids.node, target.ids.function};
    model->targets[first] =
        (TallyTarget){target.ids.link, target.is_outer_call, target.is_outer_link};
}

void model_place_calls(Model *model, ThreadSums *thread)
{
    while (thread->placed.count < thread->open.count) {
        SumTarget target = target_of_tally(model, thread->open.items[thread->placed.count].tally);
        ARRAY_PUSH(&thread->placed, (PlacedCall){target, 0});
        count_open(model, target.ids, +1);
    }
}

void model_begin_call(Model *model, ThreadSums *thread, const CallStep *step)
{
    NodeId above = ARRAY_LAST(&thread->open)->node;
    SumIds ids = model_find_sums(model, &ARRAY_LAST(&thread->placed)->target.ids, step->id);
    SumTarget target = {ids, model->functions.items[ids.function].open == 0,
                        model->links.items[model->links.items[ids.link].pair].open == 0};
    const NodeShape *shape = &model->shapes.items[ids.node];
    bool tells_stack = above != NO_ID && shape->parent == above && shape->function == ids.function;
    if (tells_stack)
        start_tally(model, id_pair(above, step->id), target);
    ARRAY_PUSH(&thread->open, (OpenCall){step->time, 0, tells_stack ? ids.node : NO_ID});
    ARRAY_PUSH(&thread->placed, (PlacedCall){target, step->flags});
    count_open(model, ids, +1);
    thread->stats.events += !step->flags;
}

/* A finding names a slow call, and calls that took most of it. The record is at least as long as
 * that of the thread so far. */
uint64_t model_shortest_kept_call(const Model *model, const ThreadSums *thread)
{
    uint64_t so_far_ns = subtract_or_zero(thread->stats.last_ns, thread->stats.first_ns);
    return model->options.for_browsing ? 0 : shortest_slow_call_ns(so_far_ns) / 2;
}

/* Returns the duration that a call needs to join the slowest. */
static uint64_t keep_if_slow(FunctionSums *function, CallRef call, uint64_t shortest_kept_ns)
{
    if (!function->slowest && call.duration_ns < shortest_kept_ns)
        return shortest_kept_ns;
    if (!function->slowest) {
        function->slowest = memory_alloc(SLOWEST_CALLS_KEPT, sizeof *function->slowest);
        for (size_t i = 0; i < SLOWEST_CALLS_KEPT; i++)
            function->slowest[i].thread = NO_ID;
    }
    CallRef *kept = function->slowest;
    for (size_t i = 0; i < SLOWEST_CALLS_KEPT && call.thread != NO_ID; i++) {
        if (kept[i].thread == NO_ID || kept[i].duration_ns < call.duration_ns) {
            CallRef displaced = kept[i];
            kept[i] = call;
            call = displaced;
        }
    }
    const CallRef *last = &kept[SLOWEST_CALLS_KEPT - 1];
    return last->thread == NO_ID ? 0 : last->duration_ns + 1;
}

void model_time_call(FunctionSums *function, CallRef call, uint64_t shortest_kept_ns)
{
    Histogram *durations = &function->durations;
    histogram_add(durations, call.duration_ns);
    uint64_t slow_from = keep_if_slow(function, call, shortest_kept_ns);
    uint64_t usual_end = MIN(slow_from, durations->max + 1);
    function->usual_range =
        durations->size && usual_end > durations->min ? usual_end - durations->min : 0;
}

static bool is_finished_call(uint32_t flags)
{
    return !(flags &
             (STEP_INHERITED | STEP_RESUMED | STEP_CLIPPED | STEP_SUSPENDED | STEP_UNFINISHED));
}

void model_end_call(Model *model, ThreadSums *thread, const CallStep *step)
{
    size_t depth = thread->open.count - 1;
    const PlacedCall placed = thread->placed.items[depth];
    FunctionId function = placed.target.ids.function;
    uint64_t start_ns = thread->open.items[depth].start_ns;
    uint64_t stretch_ns = step->time - start_ns;
    CallRef call = {start_ns, stretch_ns, thread->stats.id, (uint32_t)depth - 1};
    uint32_t flags = placed.flags | step->flags;
    bool is_call = !(flags & (STEP_INHERITED | STEP_RESUMED));
    if (catalog_function(model->catalog, function)->kind == FUNCTION_LIBRARY)
        waits_end_call(model, step->id, call, flags);
    if (note_stack_has(&thread->notes, depth)) {
        CallNotes notes = note_stack_end(&thread->notes, depth);
        call.duration_ns += notes.ran_before_ns;
        flags &= notes.has_run_before ? ~(uint32_t)STEP_RESUMED : flags;
        model_add_notes(model, thread, placed.target, &notes, call.duration_ns,
                        is_finished_call(flags));
        call_notes_free(&notes);
    }
    model_add_calls(model, thread->placed.items[depth - 1].target.ids.node, placed.target, is_call,
                    stretch_ns);
    uint64_t shortest_kept_ns = model_shortest_kept_call(model, thread);
    /* A call that hung is worth a look too. */
    if (is_finished_call(flags))
        model_time_call(&model->functions.items[function], call, shortest_kept_ns);
    else if (is_finished_call(flags & ~(uint32_t)STEP_UNFINISHED))
        keep_if_slow(&model->functions.items[function], call, shortest_kept_ns);
    if ((flags & STEP_UNFINISHED) && !(flags & STEP_INHERITED))
        model_rare(model, function)->unfinished++;
    if (flags & STEP_STILL_OPEN)
        ARRAY_PUSH(&thread->stats.open_stack, function);
    count_open(model, placed.target.ids, -1);
    thread->stats.traced_ns += depth == 1 ? stretch_ns : 0;
    thread->stats.events += !step->flags;
    thread->stats.calls += is_call;
    thread->open.count = thread->placed.count = depth;
}
