/* Calls that the inner loop cannot take: on a new path, with flags or marks, or open for long. */
#include "engine/profile/sums.h"

static void count_open(Model *model, Place place, int change)
{
    model->functions.items[place.function].open += change;
    model->links.items[model->links.items[place.link].pair].open += change;
}

static void count_stack(Model *model, ThreadId id, int change)
{
    for (size_t i = 1; id != NO_ID && i < model->threads.items[id].placed.count; i++)
        count_open(model, model->threads.items[id].placed.items[i].position.place, change);
}

void model_make_current(Model *model, ThreadId thread)
{
    if (model->current == thread)
        return;
    count_stack(model, model->current, -1);
    count_stack(model, thread, +1);
    model->current = thread;
}

static Position position_in_tally(const Model *model, uint32_t index)
{
    const Tally *tally = &model->tallies[index];
    const TallyTarget *target = &model->targets[index];
    return (Position){
        {tally->node, target->link, tally->function}, target->is_outer_call, target->is_outer_link};
}

void model_empty_tally(Model *model, uint32_t index)
{
    Tally *tally = &model->tallies[index];
    if (tally->calls)
        model_add_calls(model, (NodeId)(tally->key >> 32), position_in_tally(model, index),
                        tally->calls, tally->incl_ns);
    tally->calls = tally->incl_ns = 0;
}

/* No open frame refers to the tally that this evicts, since all are placed. */
static void start_tally(Model *model, uint64_t key, Position position)
{
    uint32_t first = first_tally_for(key);
    if (model->tallies[first].key == key || model->tallies[first + 1].key == key)
        return;
    model_empty_tally(model, first + 1);
    model->tallies[first + 1] = model->tallies[first];
    model->targets[first + 1] = model->targets[first];
    model->tallies[first] = (Tally){key, 0, 0, position.place.node, position.place.function};
    model->targets[first] =
        (TallyTarget){position.place.link, position.is_outer_call, position.is_outer_link};
}

void model_place_frames(Model *model, ThreadSums *thread)
{
    while (thread->placed.count < thread->frames.count) {
        Position position =
            position_in_tally(model, thread->frames.items[thread->placed.count].tally);
        ARRAY_PUSH(&thread->placed, (PlacedFrame){position, 0});
        count_open(model, position.place, +1);
    }
}

void model_begin_call(Model *model, ThreadSums *thread, const CallStep *step)
{
    NodeId above = ARRAY_LAST(&thread->frames)->node;
    Place place = model_find_place(model, &ARRAY_LAST(&thread->placed)->position.place, step->id);
    Position position = {place, model->functions.items[place.function].open == 0,
                         model->links.items[model->links.items[place.link].pair].open == 0};
    const NodeShape *shape = &model->shapes.items[place.node];
    bool tells_stack =
        above != NO_ID && shape->parent == above && shape->function == place.function;
    if (tells_stack)
        start_tally(model, id_pair(above, step->id), position);
    ARRAY_PUSH(&thread->frames, (Frame){step->time, 0, tells_stack ? place.node : NO_ID});
    ARRAY_PUSH(&thread->placed, (PlacedFrame){position, step->flags});
    count_open(model, place, +1);
    thread->stats.events += !step->flags;
}

/* Returns the duration that a call needs to join the slowest. */
static uint64_t keep_if_slow(FunctionSums *function, CallRef call)
{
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

void model_time_call(const Model *model, FunctionSums *function, CallRef call)
{
    Histogram *durations = &function->durations;
    histogram_add(durations, call.duration_ns);
    uint64_t usual_end =
        model->options.for_browsing ? keep_if_slow(function, call) : durations->max + 1;
    function->usual_range =
        durations->size && usual_end > durations->min ? usual_end - durations->min : 0;
}

void model_end_call(Model *model, ThreadSums *thread, const CallStep *step)
{
    size_t depth = thread->frames.count - 1;
    const PlacedFrame frame = thread->placed.items[depth];
    FunctionId function = frame.position.place.function;
    uint64_t start_ns = thread->frames.items[depth].start_ns;
    uint64_t stretch_ns = step->time - start_ns;
    CallRef call = {start_ns, stretch_ns, thread->stats.id, (uint32_t)depth - 1};
    uint32_t flags = frame.flags | step->flags;
    bool is_call = !(flags & (STEP_INHERITED | STEP_RESUMED));
    if (flags & FRAME_HAS_MARKS) {
        const FrameMarks *marks = &thread->marks.items[depth];
        call.duration_ns += marks->ran_before;
        flags &= marks->has_run_before ? ~(uint32_t)STEP_RESUMED : flags;
        model_settle_marks(model, thread, call.duration_ns);
    }
    model_add_calls(model, thread->placed.items[depth - 1].position.place.node, frame.position,
                    is_call, stretch_ns);
    if (!(flags & (STEP_INHERITED | STEP_RESUMED | STEP_CLIPPED | STEP_SUSPENDED)))
        model_time_call(model, &model->functions.items[function], call);
    if ((flags & STEP_UNFINISHED) && !(flags & STEP_INHERITED))
        model_rare(model, function)->unfinished++;
    if (flags & STEP_STILL_OPEN)
        ARRAY_PUSH(&thread->stats.open_stack, function);
    count_open(model, frame.position.place, -1);
    thread->stats.traced_ns += depth == 1 ? stretch_ns : 0;
    thread->stats.events += !step->flags;
    thread->stats.calls += is_call;
    thread->frames.count = thread->placed.count = depth;
}
