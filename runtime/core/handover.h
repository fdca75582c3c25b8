/* At the disk budget a thread goes on in totals, as in tree mode, and only its timeline ends. Each
 * thread changes over by itself, between two events. The calls that it is in were counted as events
 * and are cut off there. The totals take them up as they do those of a coroutine that is resumed:
 * not counted again, but with the time that they have run, so that their durations are whole. */
#ifndef CALLSIGHT_CORE_HANDOVER_H
#define CALLSIGHT_CORE_HANDOVER_H

#include "record.h"

HOT bool handover_is_due(const struct thread *thread)
{
    return UNLIKELY(IMAGE->timeline_has_ended) && !thread->totals && thread_is_open(thread);
}

/* A suspended call counts as unfinished until it is resumed. Needs the lock. */
INTERNAL bool handover_suspend(struct totals *totals, const struct thread *thread,
                               const struct stack *stack)
{
    const struct frame *frame;
    for (frame = stack->frames + 1; frame <= stack_top(thread, stack); frame++) {
        struct trace_function_totals *function;
        if (!frame_is_recorded(frame) || (frame->flags & FRAME_INHERITED))
            continue;
        if (!totals_make_room(totals) || (function = totals_function(totals, frame->site)) == NULL)
            return false;
        function->left++;
    }
    return true;
}

/* NULL once the capture has stopped. Takes the lock. */
INTERNAL struct totals *handover_begin(const struct thread *thread, uint64_t time)
{
    struct trace_handover fact = {{0, 0}, 0, 0, 0, 0, 0};
    struct totals *totals;
    bool is_ready;
    size_t i;
    fact.thread = thread->fact->id;
    fact.sequence = thread->chunk->sequence;
    fact.used = thread->used;
    fact.time = time;
    lock();
    is_ready = fact_add(TRACE_FACT_HANDOVER, &fact, sizeof fact, NULL, 0) != NULL;
    totals = is_ready ? totals_create(fact.thread) : NULL;
    is_ready = totals && handover_suspend(totals, thread, &thread->own);
    for (i = 0; is_ready && i < thread->coroutine_count; i++)
        is_ready = handover_suspend(totals, thread, thread->coroutines[i]);
    unlock();
    return is_ready ? totals : NULL;
}

INTERNAL void handover_resume(struct thread *thread, const struct stack *stack, uint64_t time)
{
    struct frame *frame;
    frames_turn_clocks(thread, stack, time);
    for (frame = stack->frames + 1; frame <= stack_top(thread, stack); frame++)
        if (frame_is_recorded(frame))
            totals_resume(thread->totals, frame, time);
}

/* Needs a guard, and no event under way. `time` is that of the next event, or 0. */
INTERNAL void handover_if_due(struct thread *thread, uint64_t time)
{
    if (!handover_is_due(thread))
        return;
    time = record_time(thread, time ? time : clock_now());
    thread->totals = handover_begin(thread, time);
    if (!thread->totals)
        return;
    thread->totals->open->time = time;
    thread->written += thread->used;
    thread->chunk = NULL;
    thread->used = thread->limit = 0; /* the fast path of events now turns it down */
    handover_resume(thread, &thread->own, time);
    if (thread->stack != &thread->own)
        handover_resume(thread, thread->stack, time);
}

#endif
