/* Credits counters, samples, waiting time and zone values to calls. A marked frame passes its
 * marks to its caller when it ends, so that unmarked calls pay nothing for this. */
#include "engine/profile/sums.h"

#include "engine/base/units.h"

static FrameMarks *marks_of(ThreadSums *thread, size_t depth)
{
    PlacedFrame *frame = &thread->placed.items[depth];
    ARRAY_EXTEND(&thread->marks, depth + 1);
    if (!(frame->flags & FRAME_HAS_MARKS))
        thread->marks.items[depth] = (FrameMarks){0};
    frame->flags |= FRAME_HAS_MARKS;
    return &thread->marks.items[depth];
}

static void add_waiting(Waiting *sum, Waiting more)
{
    sum->blocked_ns += more.blocked_ns;
    sum->preempted_ns += more.preempted_ns;
}

void model_take_mark(Model *model, ThreadSums *thread, const Mark *mark)
{
    size_t depth = thread->frames.count - 1;
    if (depth == 0 || mark->kind > MARK_ZONE_VALUE)
        return;
    Place place = thread->placed.items[depth].position.place;
    FrameMarks *marks = marks_of(thread, depth);
    if (mark->kind == MARK_COUNTERS) {
        memcpy(marks->counters, mark->counters, sizeof marks->counters);
        marks->has_counters = true;
    } else if (mark->kind == MARK_SAMPLE) {
        marks->samples += mark->amount;
        model_rare(model, place.function)->measures.self_samples += mark->amount;
        ARRAY_EXTEND(&model->node_samples, (size_t)place.node + 1);
        model->node_samples.items[place.node] += mark->amount;
    } else if (mark->kind == MARK_RAN_BEFORE) {
        marks->ran_before = mark->amount;
        marks->has_run_before = true;
    } else if (mark->kind == MARK_ZONE_VALUE) {
        marks->value += mark->amount;
        marks->has_value = true;
    } else {
        Waiting waiting = mark->kind == MARK_BLOCKED ? (Waiting){.blocked_ns = mark->amount}
                                                     : (Waiting){.preempted_ns = mark->amount};
        add_waiting(&marks->waiting, waiting);
        add_waiting(&model_rare(model, place.function)->measures.self_waiting, waiting);
        add_waiting(&thread->stats.waiting, waiting);
    }
}

static void add_counters(CounterTotals *totals, const FrameMarks *marks, bool is_outermost)
{
    totals->calls++;
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        totals->total[i] += is_outermost ? marks->counters[i] : 0;
        totals->self[i] += subtract_or_zero(marks->counters[i], marks->inner_counters[i]);
    }
}

void model_settle_marks(Model *model, ThreadSums *thread, uint64_t duration)
{
    size_t depth = thread->frames.count - 1;
    Position position = thread->placed.items[depth].position;
    const FrameMarks marks = thread->marks.items[depth];
    Measures *measures = &model_rare(model, position.place.function)->measures;
    bool is_outermost = position.is_outer_call;
    if (is_outermost) {
        add_waiting(&measures->incl_waiting, marks.waiting);
        measures->incl_samples += marks.samples;
    }
    if (marks.has_counters)
        add_counters(&measures->counters, &marks, is_outermost);
    if (marks.has_value) {
        measures->value_count++;
        measures->value_sum += marks.value;
        measures->valued_ns += duration;
    }

    FrameMarks *caller = marks_of(thread, depth - 1);
    add_waiting(&caller->waiting, marks.waiting);
    caller->samples += marks.samples;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        caller->inner_counters[i] +=
            marks.has_counters ? marks.counters[i] : marks.inner_counters[i];
}
