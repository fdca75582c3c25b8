/* The five things that can happen to a shadow stack, each done to it and recorded in the way of
 * the mode: enter, exit, abandon, inherit and switch. Only an enter or exit for which
 * record_is_ready holds may run without a guard. */
#ifndef CALLSIGHT_CORE_RECORD_H
#define CALLSIGHT_CORE_RECORD_H

#include "../features/marks/labels.h"
#include "../sinks/events.h"
#include "../sinks/totals.h"
#include "../stacks/unwind.h"

/* For a hook that has found its thread not busy. A signal handler may since have run another
 * coroutine, and left it in a hook. The mark of that one must outlast this one, so they add up. */
HOT void thread_mark_busy(struct thread *thread, uintptr_t sp)
{
    machine_add_whole(&thread->busy, sp);
    SIGNAL_FENCE();
}

HOT void thread_unmark_busy(struct thread *thread, uintptr_t sp)
{
    SIGNAL_FENCE();
    thread->busy = thread->busy ? thread->busy - sp : 0;
}

HOT uint64_t event_time(struct event *event)
{
    if (!event->time)
        event->time = clock_now();
    return event->time;
}

/* Counts an event against TRACE_MAX. The one that goes over needs a guard. */
INTERNAL bool cap_admits(bool guarded)
{
    uint64_t cap = SETTINGS->max_events;
    if (!cap || __atomic_fetch_add(&IMAGE->event_count, 1, __ATOMIC_RELAXED) < cap)
        return true;
    if (guarded) {
        lock();
        capture_stop(TRACE_NOTICE_MAX_EVENTS, cap);
        unlock();
    }
    return false;
}

HOT bool frame_is_recorded(const struct frame *frame)
{
    return !(frame->flags & (FRAME_SILENT | FRAME_BASE));
}

HOT bool thread_is_open(const struct thread *thread)
{
    return !(thread->detour & DETOUR_CLOSED);
}

INTERNAL uint64_t record_last_time(const struct thread *thread)
{
    return thread->totals ? thread->totals->open->time : thread->time;
}

/* Cycle counters of different cores may differ slightly. */
INTERNAL uint64_t record_time(const struct thread *thread, uint64_t time)
{
    uint64_t last = record_last_time(thread);
    return time > last ? time : last;
}

/* A thread gets its place in the trace at its first recorded call. Takes the lock. */
INTERNAL bool record_open(struct thread *thread, uint64_t time)
{
    struct trace_thread fact;
    bool has_totals;
    memset(&fact, 0, sizeof fact);
    thread_shown_name(thread, fact.name);
    fact.tid = thread->tid;
    fact.start_time = thread->time = time;
    lock();
    fact.totals_thread = fact.id = ++IMAGE->thread_count;
    has_totals = keeps_totals() || IMAGE->timeline_has_ended;
    if (has_totals && (thread->totals = totals_open(fact.id)) != NULL) {
        fact.totals_thread = thread->totals->thread;
        thread->totals->open->time = time;
    }
    if (!IMAGE->has_no_room)
        thread->fact = fact_add(TRACE_FACT_THREAD, &fact, sizeof fact, NULL, 0);
    if (thread->fact && !has_totals)
        events_use_buffer(thread, sink()->open(thread), TRACE_CHUNK_RESTART);
    unlock();
    if (!thread->fact)
        return false;
    thread->detour &= ~(uintptr_t)DETOUR_CLOSED;
    if (thread->stack->id != 0 && !thread->totals)
        events_operation(thread, TRACE_OP_SWITCH, &thread->stack->id, 1, time);
    return true;
}

/* Whether an enter of `site`, or an exit if that is NULL, can be recorded without libc. */
INTERNAL bool record_is_ready(struct thread *thread, const struct site *site)
{
    struct tally tally;
    if (!thread_is_open(thread))
        return false;
    if (thread->totals)
        return !site || totals_find(thread->totals, site, &tally);
    return events_have_room(thread, EVENT_MOST_WORDS);
}

/* Pushes the frame above the top, which the caller has filled. */
INTERNAL void record_enter(struct thread *thread, uint64_t time)
{
    struct frame *frame = thread->top + 1;
    struct tally tally;
    if (frame_is_recorded(frame) && !thread_is_open(thread) && !record_open(thread, time))
        frame->flags |= FRAME_SILENT;
    if (frame_is_recorded(frame) && !thread->totals) {
        events_enter(thread, time);
        return;
    }
    if (frame_is_recorded(frame) && totals_need(thread->totals, frame->site, &tally)) {
        totals_enter(thread->totals, &tally, record_time(thread, time), SCOPE_ANY);
        frame->flags |= tally.path == PATH_UNRECORDED ? FRAME_UNUSUAL : 0;
    } else {
        frame->flags |= FRAME_SILENT;
    }
    SIGNAL_FENCE();
    thread->top = frame;
}

INTERNAL void record_exit(struct thread *thread, uint64_t time)
{
    if (frame_is_recorded(thread->top) && !thread->totals) {
        events_exit(thread, time);
        return;
    }
    if (frame_is_recorded(thread->top))
        totals_end(thread->totals, record_time(thread, time), true, SCOPE_ANY);
    SIGNAL_FENCE();
    thread->top--;
}

INTERNAL uint32_t frames_recorded(const struct frame *below, const struct frame *top)
{
    uint32_t count = 0;
    for (; top > below; top--)
        count += frame_is_recorded(top);
    return count;
}

/* Ends the frames above `survivor`, which will never return. */
INTERNAL void record_abandon(struct thread *thread, struct frame *survivor, uint64_t time)
{
    uint32_t count = frames_recorded(survivor, thread->top);
    if (count > 0 && !thread->totals)
        events_operation(thread, TRACE_OP_ABANDON, &count, 1, time);
    for (; count > 0 && thread->totals; count--)
        totals_end(thread->totals, record_time(thread, time), false, SCOPE_ANY);
    thread->top = survivor;
}

/* Puts a frame on the open stack of the totals without counting a call. */
INTERNAL void totals_resume(struct totals *totals, struct frame *frame, uint64_t time)
{
    struct tally tally;
    if (!totals_need(totals, frame->site, &tally)) {
        frame->flags |= FRAME_SILENT;
        return;
    }
    totals_charge(totals, time, SCOPE_ANY);
    totals_push(totals, &tally, time, SCOPE_ANY);
    frame->flags |= FRAME_UNUSUAL;
    totals->top->earlier = frame->earlier;
    totals->top->flags = frame->flags & FRAME_INHERITED ? TRACE_OPEN_INHERITED : 0;
    totals_note_suspended(totals, false);
}

/* Like record_enter, for a call that was made before this trace began. */
INTERNAL void record_inherit(struct thread *thread, uint64_t time)
{
    struct frame *frame = thread->top + 1;
    frame->flags |= FRAME_INHERITED;
    frame->earlier = 0;
    if (frame_is_recorded(frame) && !thread_is_open(thread) && !record_open(thread, time))
        frame->flags |= FRAME_SILENT;
    if (frame_is_recorded(frame) && thread->totals)
        totals_resume(thread->totals, frame, record_time(thread, time));
    else if (frame_is_recorded(frame))
        events_operation(thread, TRACE_OP_INHERIT, &frame->site->id, 1, time);
    thread->top = frame;
}

INTERNAL void totals_switch(struct thread *thread, const struct stack *stack, uint64_t time)
{
    struct frame *frame;
    for (frame = thread->top; thread->stack->id != 0 && !frame_is_base(frame); frame--)
        if (frame_is_recorded(frame)) {
            totals_note_suspended(thread->totals, true);
            frame->earlier = totals_pop(thread->totals, time, SCOPE_ANY);
        }
    for (frame = stack->frames + 1; stack->id != 0 && frame <= stack->top; frame++)
        if (frame_is_recorded(frame))
            totals_resume(thread->totals, frame, time);
}

/* Turns the starts of a stack's calls into the times that they have run, or back. */
INTERNAL void frames_turn_clocks(const struct thread *thread, const struct stack *stack,
                                 uint64_t time)
{
    struct frame *frame;
    for (frame = stack->frames + 1; frame <= stack_top(thread, stack); frame++)
        frame->earlier = time - frame->earlier;
}

INTERNAL void events_switch(struct thread *thread, const struct stack *stack, uint64_t time)
{
    events_operation(thread, TRACE_OP_SWITCH, &stack->id, 1, time);
    if (thread->stack->id != 0)
        frames_turn_clocks(thread, thread->stack, thread->time - thread->snapshot_ticks);
    if (stack->id != 0)
        frames_turn_clocks(thread, stack, thread->time - thread->snapshot_ticks);
}

INTERNAL void record_switch(struct thread *thread, struct stack *stack, uint64_t time)
{
    if (thread->totals)
        totals_switch(thread, stack, record_time(thread, time));
    else if (thread_is_open(thread))
        events_switch(thread, stack, time);
    stack_make_current(thread, stack);
}

/* Makes the record and the shadow stack agree after a signal handler has jumped out of a hook. */
INTERNAL void record_repair(struct thread *thread, uint64_t time)
{
    struct totals *totals = thread->totals;
    uint32_t visible;
    if (!totals) {
        if (thread_is_open(thread))
            events_repair(thread, time);
        return;
    }
    visible = frames_recorded(thread->stack->frames, thread->top);
    if (thread->stack != &thread->own)
        visible += frames_recorded(thread->own.frames, thread->own.top);
    totals_recount(totals);
    if (totals->open->depth > visible)
        thread->top++;
    else if (totals->open->depth < visible)
        thread->top--;
}

#endif
