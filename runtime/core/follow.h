/* Following one event that the fast path has turned down. Each function is tried first without a
 * guard, and then returns false, having changed nothing, if it needs one. */
#ifndef CALLSIGHT_CORE_FOLLOW_H
#define CALLSIGHT_CORE_FOLLOW_H

#include "threads.h"

/* Under TRACE_THREADS a thread's name is read at each of its first calls, which is when most
 * threads are named, and from then on once in this many parts of a millisecond. */
enum {
    NAME_CHECKS_AT_START = 256,
    NAME_CHECKS_PER_MS = 512
};

INTERNAL bool name_needs_reading(struct thread *thread, struct event *event)
{
    if (thread->name_checks < NAME_CHECKS_AT_START)
        thread->name_checks++;
    else if (event_time(event) < thread->name_time)
        return false;
    if (thread_was_renamed(thread))
        return true;
    thread->name_time = event_time(event) + PROCESS->ticks_per_ms / NAME_CHECKS_PER_MS;
    return false;
}

/* The calls that a thread was in when it took a wanted name are counted from then on. */
INTERNAL void follow_unmuted(struct thread *thread, uint64_t time)
{
    struct frame *top = thread->top;
    while (thread->top->flags & FRAME_SILENT)
        thread->top--;
    while (thread->top < top) {
        struct frame *frame = thread->top + 1;
        if (frame->flags & FRAME_MUTED)
            frame->flags &= ~(uint32_t)(FRAME_MUTED | FRAME_SILENT);
        if (frame->flags & FRAME_INHERITED)
            record_inherit(thread, time);
        else
            record_enter(thread, time);
    }
}

/* Dead frames end at the last sign of their life. */
INTERNAL void follow_to(struct thread *thread, struct place place, struct event *event)
{
    struct stack *left = thread->stack;
    uint64_t jumped = thread->jump_time <= event_time(event) ? thread->jump_time : 0;
    observed_switch(thread, place.stack, event_time(event));
    if (left != place.stack && left != &thread->own && left->top == left->frames)
        coroutine_remove(thread, left);
    observed_abandon(thread, place.frame, record_time(thread, jumped));
}

/* A new stack in the place of an old one shows that the old coroutine is gone. */
INTERNAL struct place place_on_new_stack(struct thread *thread, struct event *event)
{
    struct stack *old = coroutine_above(thread, event->sp);
    struct place place = {NULL, NULL};
    if (old && event->key >= old->low)
        thread_discard_stack(thread, old, event_time(event));
    place.stack = coroutine_add(thread, event->key);
    place.frame = place.stack ? place.stack->frames : NULL;
    return place;
}

/* Asks the kernel what could explain an enter that is not simply below the top. */
INTERNAL struct place place_odd_enter(struct thread *thread, struct event *event)
{
    struct range in_use =
        event->replayed ? thread->pending_signal_stack : signal_stack_at(event->key);
    struct place place;
    if (range_holds(in_use, event->key))
        thread->signal_stack = in_use;
    place = place_enter(thread, event);
    if (!place.stack && !thread->own_is_measured) {
        own_stack_measure(thread);
        place = place_enter(thread, event);
    }
    return place.stack ? place : place_on_new_stack(thread, event);
}

INTERNAL struct site *site_of_event(struct thread *thread, const struct event *event)
{
    struct stack *stack = stack_at(thread, event->sp, event);
    struct frame *top = stack ? frame_after_jump(thread, stack, event) : thread->own.frames;
    struct frame *enclosing = frame_enclosing(thread, top, event->sp);
    if (enclosing != top && enclosing->sp == event->sp)
        enclosing = skip_inlined_at_landing(thread, enclosing);
    return site_create(event, frame_under_zones(enclosing));
}

/* Sets the site, key and slot. */
INTERNAL bool event_identify(struct thread *thread, struct event *event, bool guarded)
{
    if (!event->site)
        event->site = site_find(event->function, event->hook, event->call);
    if (!event->site && guarded) {
        event->site = site_of_event(thread, event);
        thread_read_name(thread);
    }
    if (event->site && !event->key)
        event_find_key(thread, event);
    return event->site != NULL;
}

INTERNAL void frame_fill(struct thread *thread, const struct event *event, uint32_t flags)
{
    struct frame *frame = thread->top + 1;
    frame->key = event->key;
    frame->sp = event->sp;
    frame->slot = event->slot;
    frame->site = event->site;
    frame->flags = flags | (on_signal_stack(thread, event->key) ? FRAME_ON_SIGNAL_STACK : 0);
}

/* Whether a recorded enter of `site`, or an exit, can go ahead without a guard. */
INTERNAL bool follow_is_ready(struct thread *thread, struct event *event, const struct site *site)
{
    return record_is_ready(thread, site) && event_time(event) < thread->checkup_time;
}

INTERNAL bool follow_enter(struct thread *thread, struct event *event, bool guarded)
{
    struct place place;
    uint32_t flags;
    if (!event_identify(thread, event, guarded))
        return false;
    if (SETTINGS->threads && !guarded && name_needs_reading(thread, event))
        return false;
    place = place_enter(thread, event);
    if (!place_is_top(thread, place)) {
        if (!guarded || (place = place_odd_enter(thread, event)).stack == NULL)
            return false;
        follow_to(thread, place, event);
        observers_after_unwinding(thread);
    }
    if (SETTINGS->threads && guarded)
        thread_read_name(thread);
    if (!thread->muted && SETTINGS->threads && guarded)
        follow_unmuted(thread, event_time(event));
    if (thread->top == thread->last_frame && !(guarded && stack_grow(thread)))
        return false;
    flags = filter_frame_flags(thread, event->site, thread->top);
    if (!(flags & FRAME_SILENT)) {
        if ((!guarded && !follow_is_ready(thread, event, event->site)) ||
            !observers_before_enter(thread, event, guarded) || !cap_admits(guarded))
            return false;
        /* The time that it takes to empty a buffer is no part of a call that has yet to begin. */
        if (guarded && thread_is_open(thread) && !thread->totals)
            events_reserve(thread, EVENT_MOST_WORDS);
        event_time(event);
    }
    frame_fill(thread, event, flags);
    record_enter(thread, event->time);
    stack_settle(thread);
    observers_after_enter(thread, event);
    return true;
}

INTERNAL bool follow_exit(struct thread *thread, struct event *event, bool guarded)
{
    struct place place = place_exit(thread, event);
    enum observed_exit observed;
    if (!place.frame)
        return true;
    observed = observers_take_exit(thread, place, event, guarded);
    if (observed != EXIT_NOT_TAKEN)
        return observed == EXIT_TAKEN;
    if (!place_is_top(thread, place)) {
        if (!guarded)
            return false;
        follow_to(thread, place, event);
    }
    if (!observers_before_exit(thread, event, guarded))
        return false;
    if (frame_is_recorded(thread->top)) {
        if ((!guarded && !follow_is_ready(thread, event, NULL)) || !cap_admits(guarded))
            return false;
        event_time(event);
    }
    observers_at_exit(thread, event);
    record_exit(thread, event->time);
    stack_settle(thread);
    observers_after_exit(thread, place.frame, event);
    return true;
}

INTERNAL bool follow_landing(struct thread *thread, struct event *event, bool guarded)
{
    struct place place = place_landing(thread, event);
    if (!place.frame || place_is_top(thread, place))
        return true;
    if (!guarded)
        return false;
    follow_to(thread, place, event);
    stack_settle(thread);
    return true;
}

INTERNAL bool follow(struct thread *thread, struct event *event, bool guarded)
{
    if (event_is_landing(event))
        return follow_landing(thread, event, guarded);
    if (!(event->is_exit ? follow_exit : follow_enter)(thread, event, guarded))
        return false;
    if ((thread->detour & DETOUR_JUMPED) && !event->replayed)
        thread->detour &= ~(uintptr_t)DETOUR_JUMPED;
    return true;
}

#endif
