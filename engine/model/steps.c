/* Adds calls to the sums. This is the inner loop of every analysis. */
#include "engine/model/sums.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static void count_open(Model *model, ThreadId id, int change)
{
    if (id == NO_ID)
        return;
    const ThreadSums *thread = &model->threads.items[id];
    for (size_t i = 1; i < thread->frames.count; i++) {
        const Place *place = &thread->frames.items[i].place;
        model->functions.items[place->function].open += change;
        model->links.items[place->link].open += change;
    }
}

void model_make_current(Model *model, ThreadId thread)
{
    if (model->current == thread)
        return;
    count_open(model, model->current, -1);
    count_open(model, thread, +1);
    model->current = thread;
}

static void keep_slow_call(FunctionSums *function, CallRef call)
{
    if (!function->slowest) {
        function->slowest = memory_alloc(SLOWEST_CALLS_KEPT, sizeof *function->slowest);
        for (size_t i = 0; i < SLOWEST_CALLS_KEPT; i++)
            function->slowest[i].thread = NO_ID;
    }
    CallRef *kept = function->slowest;
    size_t at = SLOWEST_CALLS_KEPT - 1;
    for (; at > 0 && (kept[at - 1].thread == NO_ID || kept[at - 1].duration_ns < call.duration_ns);
         at--)
        kept[at] = kept[at - 1];
    kept[at] = call;
    if (kept[SLOWEST_CALLS_KEPT - 1].thread != NO_ID)
        function->slow_ns = kept[SLOWEST_CALLS_KEPT - 1].duration_ns + 1;
}

/* Two entries share a slot, so that two paths that alternate do not evict each other. */
static inline CachedPlace *cache_slot(CachedPlace *cache, uint64_t key)
{
    return cache + 2 * ((key * UINT64_C(0x9e3779b97f4a7c15)) >> (65 - PLACE_CACHE_BITS));
}

static Place place_of(Model *model, const Place *caller, SiteId site)
{
    uint64_t key = id_pair(caller->node, site);
    CachedPlace *slot = cache_slot(model->cache, key);
    for (int i = 0; i < 2; i++)
        if (slot[i].key == key)
            return slot[i].place;
    Place place = model_find_place(model, caller, site);
    /* Under the node for calls beyond the bounds, the node does not tell who the caller is. */
    if (model->shapes.items[caller->node].function == caller->function) {
        slot[1] = slot[0];
        slot[0] = (CachedPlace){key, place};
    }
    return place;
}

/* The arrays of sums, in locals that stores to the sums cannot alias. */
typedef struct {
    FunctionSums *functions;
    LinkSums *links;
    NodeSums *nodes;
} Sums;

static inline Sums sums_of(const Model *model)
{
    return (Sums){model->functions.items, model->links.items, model->nodes.items};
}

static inline void open_frame(Sums sums, Frame *frame, uint64_t time, Place place, uint32_t flags)
{
    *frame = (Frame){time, 0, place, flags};
    sums.functions[place.function].open++;
    sums.links[place.link].open++;
}

static inline void close_frame(Sums sums, Frame *frame, uint64_t duration, uint64_t calls)
{
    FunctionSums *function = &sums.functions[frame->place.function];
    LinkSums *link = &sums.links[frame->place.link];
    NodeSums *node = &sums.nodes[frame->place.node];
    uint64_t self = duration - frame->children_ns;
    frame[-1].children_ns += duration;
    node->calls += calls;
    node->self_ns += self;
    link->calls += calls;
    link->incl_ns += duration & -(uint64_t)(--link->open == 0);
    function->calls += calls;
    function->self_ns += self;
    function->incl_ns += duration & -(uint64_t)(--function->open == 0);
}

static inline void time_call(FunctionSums *function, const ThreadSums *thread, const Frame *frame,
                             uint64_t duration)
{
    histogram_add(&function->durations, duration);
    if (UNLIKELY(duration >= function->slow_ns))
        keep_slow_call(function, (CallRef){frame->start_ns, duration, thread->stats.id,
                                           (uint32_t)(frame - thread->frames.items) - 1});
}

static void begin_any(Model *model, ThreadSums *thread, const CallStep *step)
{
    Place place = place_of(model, &ARRAY_LAST(&thread->frames)->place, step->id);
    ARRAY_EXTEND(&thread->frames, thread->frames.count + 1);
    open_frame(sums_of(model), ARRAY_LAST(&thread->frames), step->time, place, step->flags);
    thread->stats.events += !step->flags;
}

static void end_any(Model *model, ThreadSums *thread, const CallStep *step)
{
    Frame *frame = ARRAY_LAST(&thread->frames);
    FunctionId function = frame->place.function;
    uint64_t duration = step->time - frame->start_ns;
    uint64_t whole_duration = duration;
    uint32_t flags = frame->flags | step->flags;
    bool is_call = !(flags & (STEP_INHERITED | STEP_RESUMED));
    if (flags & FRAME_HAS_MARKS) {
        const FrameMarks *marks = &thread->marks.items[thread->frames.count - 1];
        whole_duration += marks->ran_before;
        flags &= marks->has_run_before ? ~(uint32_t)STEP_RESUMED : flags;
        model_settle_marks(model, thread, whole_duration);
    }
    close_frame(sums_of(model), frame, duration, is_call);
    if (!(flags & (STEP_INHERITED | STEP_RESUMED | STEP_CLIPPED | STEP_SUSPENDED)))
        time_call(&model->functions.items[function], thread, frame, whole_duration);
    if ((flags & STEP_UNFINISHED) && !(flags & STEP_INHERITED))
        model_rare(model, function)->unfinished++;
    if (flags & STEP_STILL_OPEN)
        ARRAY_PUSH(&thread->stats.open_stack, function);
    thread->stats.events += !step->flags;
    thread->stats.calls += is_call;
    thread->frames.count--;
}

/* Takes ordinary calls on known paths, and returns how many steps it took. */
static size_t take_plain(Model *model, ThreadSums *thread, const CallStep *steps, size_t count)
{
    const Sums sums = sums_of(model);
    CachedPlace *const cache = model->cache;
    Frame *const first_top = ARRAY_LAST(&thread->frames);
    const Frame *const last_frame = thread->frames.items + thread->frames.capacity - 1;
    Frame *top = first_top;
    const CallStep *step = steps;
    for (; step < steps + count; step++) {
        if (step->kind == STEP_BEGIN) {
            uint64_t key = id_pair(top->place.node, step->id);
            const CachedPlace *cached = cache_slot(cache, key);
            cached += cached->key != key;
            if (UNLIKELY(cached->key != key || step->flags || top == last_frame))
                break;
            open_frame(sums, ++top, step->time, cached->place, 0);
        } else {
            if (UNLIKELY((step->kind ^ STEP_END) | step->flags | top->flags))
                break;
            uint64_t duration = step->time - top->start_ns;
            close_frame(sums, top, duration, 1);
            time_call(&sums.functions[top->place.function], thread, top, duration);
            top--;
        }
    }
    ptrdiff_t taken = step - steps;
    thread->frames.count += top - first_top;
    thread->stats.events += taken;
    thread->stats.calls += (taken - (top - first_top)) / 2;
    return taken;
}

void model_take_steps(void *context, const StepBatch *batch)
{
    Model *model = context;
    ThreadSums *thread = model_thread(model, batch->thread);
    model_make_current(model, batch->thread);
    for (size_t at = 0; at < batch->count; at++) {
        at += take_plain(model, thread, batch->steps + at, batch->count - at);
        if (at == batch->count)
            break;
        const CallStep *step = &batch->steps[at];
        if (step->kind == STEP_BEGIN)
            begin_any(model, thread, step);
        else if (step->kind == STEP_END)
            end_any(model, thread, step);
        else
            model_take_mark(model, thread, &batch->marks[step->id]);
    }
    thread->stats.first_ns = MIN(thread->stats.first_ns, batch->steps[0].time);
    thread->stats.last_ns = batch->steps[batch->count - 1].time;
}
