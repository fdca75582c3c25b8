/* The inner loop of every analysis: ordinary calls on paths that have a tally.
 *
 * It makes three short passes rather than one. Many virtual machines do not let a load overtake a
 * store whose address is still unknown, and finding a call's bucket takes long. */
#include "engine/profile/sums.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    STEPS_A_ROUND = 256
};

typedef struct {
    uint64_t start_ns, duration_ns;
    uint32_t tally, depth;
} EndedCall;

typedef struct {
    size_t count;
    EndedCall calls[STEPS_A_ROUND];
} EndedCalls;

/* Returns how many steps it took. */
static size_t follow_stack(const PathTally *tallies, ThreadSums *thread, const CallStep *steps,
                           size_t count, EndedCalls *ended)
{
    OpenCall *const open = thread->open.items;
    const size_t last_placed = thread->placed.count - 1;
    const size_t last_possible = thread->open.capacity - 1;
    size_t top = thread->open.count - 1;
    NodeId node = open[top].node;
    EndedCall *call = ended->calls;
    const CallStep *step = steps;
    for (; step < steps + count && !step->flags; step++) {
        if (step->kind == STEP_BEGIN) {
            uint64_t key = id_pair(node, step->id);
            uint32_t index = first_tally_for(key);
            if (UNLIKELY(tallies[index].key != key) && tallies[++index].key != key)
                break;
            if (UNLIKELY(top == last_possible))
                break;
            node = tallies[index].node;
            open[++top] = (OpenCall){step->time, index, node};
        } else {
            if (UNLIKELY(step->kind != STEP_END || top == last_placed))
                break;
            const OpenCall *begun = &open[top--];
            *call++ = (EndedCall){begun->start_ns, step->time - begun->start_ns, begun->tally,
                                  (uint32_t)top};
            node = open[top].node;
        }
    }
    thread->open.count = top + 1;
    ended->count = (size_t)(call - ended->calls);
    return (size_t)(step - steps);
}

static void add_ended(Model *model, ThreadSums *thread, const EndedCalls *ended)
{
    PathTally *const tallies = model->tallies;
    FunctionSums *const functions = model->functions.items;
    const size_t count = ended->count;
    uint64_t *buckets[STEPS_A_ROUND];
    uint64_t unusual_count = 0;
    for (size_t i = 0; i < count; i++) {
        const EndedCall *call = &ended->calls[i];
        const FunctionSums *function = &functions[tallies[call->tally].function];
        bool is_usual = call->duration_ns - function->durations.min < function->usual_range;
        buckets[i] = UNLIKELY(!is_usual)
                         ? &unusual_count
                         : histogram_count_of(&function->durations, call->duration_ns);
    }

    uint64_t traced_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const EndedCall call = ended->calls[i];
        PathTally *tally = &tallies[call.tally];
        ++*buckets[i];
        tally->calls++;
        tally->incl_ns += call.duration_ns;
        traced_ns += call.depth == 0 ? call.duration_ns : 0;
    }
    thread->stats.traced_ns += traced_ns;
    thread->stats.calls += count;

    for (size_t i = 0; i < count && unusual_count; i++) {
        const EndedCall *call = &ended->calls[i];
        if (buckets[i] == &unusual_count)
            model_time_call(
                &functions[tallies[call->tally].function],
                (CallRef){call->start_ns, call->duration_ns, thread->stats.id, call->depth},
                model_shortest_kept_call(model, thread));
    }
}

/* Returns how many steps it took. */
static size_t take_plain(Model *model, ThreadSums *thread, const CallStep *steps, size_t count)
{
    EndedCalls ended;
    size_t taken = 0;
    for (size_t round = STEPS_A_ROUND; round == STEPS_A_ROUND; taken += round) {
        round = follow_stack(model->tallies, thread, steps + taken,
                             MIN(count - taken, (size_t)STEPS_A_ROUND), &ended);
        add_ended(model, thread, &ended);
    }
    thread->stats.events += taken;
    return taken;
}

void model_take_steps(void *context, const StepBatch *batch)
{
    Model *model = context;
    ThreadSums *thread = model_thread(model, batch->thread);
    model_make_current(model, batch->thread);
    if (model->marks)
        marks_add(model->marks, batch);
    /* Without the hooks' cost, the steps are no longer on the samples' clock. */
    thread->series = model->will_join && !replay_options(model->replay)->subtract_overhead
                         ? samples_of_thread(replay_samples(model->replay), batch->thread)
                         : NULL;
    for (size_t at = 0; at < batch->count;) {
        size_t end = model_steps_before_sample(model, thread, batch, at);
        at += take_plain(model, thread, batch->steps + at, end - at);
        model_place_calls(model, thread);
        if (at == end)
            continue;
        const CallStep *step = &batch->steps[at++];
        if (step->kind == STEP_BEGIN)
            model_begin_call(model, thread, step);
        else if (step->kind == STEP_END)
            model_end_call(model, thread, step);
        else if (is_of_waits(&batch->marks[step->id]))
            waits_take_mark(model, batch, at - 1);
        else
            note_stack_add(&thread->notes, thread->open.count - 1, &batch->marks[step->id]);
    }
    waits_remember_steps(&model->waits, batch);
    thread->stats.first_ns = MIN(thread->stats.first_ns, batch->steps[0].time);
    thread->stats.last_ns = batch->steps[batch->count - 1].time;
}
