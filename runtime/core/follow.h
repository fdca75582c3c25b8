/* Following one event that the fast path has turned down. Each function is tried first without a
 * guard, and then returns false, having changed nothing, if it needs one. */
#ifndef CALLSIGHT_CORE_FOLLOW_H
#define CALLSIGHT_CORE_FOLLOW_H

#include "../stacks/doubts.h"
#include "../stacks/migration.h"

/* Under TRACE_THREADS a thread's name is read at each of its first calls, which is when most
 * threads are named, and from then on once in this many parts of a millisecond. */
enum {
    NAME_CHECKS_AT_START = 256,
    NAME_CHECKS_PER_MS = 512
};

#ifdef CALLSIGHT_WRAP_JUMPS
#define JUMPS_ARE_WRAPPED true
#else
#define JUMPS_ARE_WRAPPED false
#endif

/* A chain of tail calls may be endless, so after this many each takes the place of the last. */
enum {
    TAIL_CALLS_NESTED = 32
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

/* When dead frames were left. A jump or an exception that said so gives the moment. Where each
 * longjmp says so, silence means an exception or a thread's end, which is found at once by the
 * cleanups that it runs. Otherwise the frames end at the last sign of their life. */
INTERNAL uint64_t time_of_leaving(const struct thread *thread, struct event *event)
{
    uint64_t last = record_last_time(thread), now = record_time(thread, event_time(event));
    if (thread->jump_time >= last && thread->jump_time <= now)
        return thread->jump_time;
    return JUMPS_ARE_WRAPPED && !(thread->detour & DETOUR_JUMPED) ? now : last;
}

INTERNAL void follow_to(struct thread *thread, struct place place, struct event *event)
{
    struct stack *left = thread->stack;
    if (left != place.stack && place.stack != &thread->own && !event->replayed &&
        !stack_is_intact(place.frame))
        doubt_note(DOUBT_SHARED_STACK);
    observed_switch(thread, place.stack, event_time(event));
    if (left != place.stack && left != &thread->own && left->top == left->frames)
        coroutine_remove(thread, left);
    observed_abandon(thread, place.frame, time_of_leaving(thread, event));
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
    if (!place.stack && IMAGE->has_coroutines && !(event->site->flags & SITE_STARTS_STACK) &&
        thread_adopt_stack(thread, event->key, event_time(event)))
        place = place_enter(thread, event);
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
    if ((thread->top->flags & FRAME_TAIL_CALLING) && thread->top->key == event->key)
        frame->flags |= FRAME_TAIL_CALLED;
}

/* Whether a recorded enter of `site`, or an exit, can go ahead without a guard. */
INTERNAL bool follow_is_ready(struct thread *thread, struct event *event, const struct site *site)
{
    return record_is_ready(thread, site) && event_time(event) < thread->checkup_time;
}

HOT bool follow_end_top(struct thread *thread, struct event *event, bool guarded)
{
    const struct frame *frame = thread->top;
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
    observers_after_exit(thread, frame, event);
    return true;
}

/* A call that has jumped to code without hooks returns unseen. It ends at the next event. */
HOT bool follow_returned_tail_calls(struct thread *thread, struct place place, struct event *event,
                                    bool guarded)
{
    while (UNLIKELY(thread->top->flags & FRAME_TAIL_CALLING) && place.stack == thread->stack &&
           place.frame < thread->top)
        if (!follow_end_top(thread, event, guarded))
            return false;
    return true;
}

INTERNAL bool tail_calls_have_room(const struct frame *top)
{
    const struct frame *frame = top;
    while (frame->flags & FRAME_TAIL_CALLED)
        frame--;
    return top - frame < TAIL_CALLS_NESTED;
}

INTERNAL bool follow_enter(struct thread *thread, struct event *event, bool guarded)
{
    struct place place;
    uint32_t flags;
    bool is_counted;
    if (!event_identify(thread, event, guarded))
        return false;
    if (!governor_admits_site(event->site, guarded))
        return false;
    is_counted = enter_is_untimed(thread, event, event->site->governed);
    if (is_counted && !recording_is_narrowed())
        return governor_count(thread, event, guarded);
    site_follow_counted_host(thread, event);
    if (SETTINGS->threads && !guarded && name_needs_reading(thread, event))
        return false;
    place = place_enter(thread, event);
    if (!follow_returned_tail_calls(thread, place, event, guarded))
        return false;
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
    if (is_counted) {
        stack_settle(thread);
        return governor_count(thread, event, guarded);
    }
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

/* An exit whose enter this thread has not seen may be the first sign of a coroutine's return. */
OUT_OF_LINE bool follow_stray_exit(struct thread *thread, struct event *event, bool guarded)
{
    struct stack *stack = stack_at(thread, event->key, event);
    if (stack == &thread->own || (stack == thread->stack && event->key >= stack->low))
        return true;
    if (!guarded)
        return false;
    if (!thread->own_is_measured)
        own_stack_measure(thread);
    if (!stack || event->key < stack->low)
        thread_adopt_stack(thread, event->key, event_time(event));
    else if (!event->replayed && !stack_is_intact(frame_enclosing(thread, stack->top, event->key)))
        doubt_note(DOUBT_SHARED_STACK);
    return true;
}

INTERNAL bool follow_exit(struct thread *thread, struct event *event, bool guarded)
{
    struct place place = place_exit(thread, event);
    enum observed_exit observed;
    if (!place.frame && LOAD(IMAGE->has_coroutines)) {
        if (!follow_stray_exit(thread, event, guarded))
            return false;
        place = place_exit(thread, event);
    }
    if (exit_is_counted(thread, place, event))
        return governor_pass_exit(event, guarded);
    if (!place.frame)
        return true;
    if (!follow_returned_tail_calls(thread, place, event, guarded))
        return false;
    observed = observers_take_exit(thread, place, event, guarded);
    if (observed != EXIT_NOT_TAKEN)
        return observed == EXIT_TAKEN;
    if (!place_is_top(thread, place)) {
        if (!guarded)
            return false;
        follow_to(thread, place, event);
    }
    if (event->tail_target && tail_calls_have_room(thread->top)) {
        thread->top->tail_target = event->tail_target;
        thread->top->flags |= FRAME_TAIL_CALLING;
        return true;
    }
    if (!follow_end_top(thread, event, guarded))
        return false;
    /* If this declines, the next try finds the rest of the chain by the same key. */
    while (!event->tail_target && (thread->top->flags & FRAME_TAIL_CALLING) &&
           thread->top->key == event->key)
        if (!follow_end_top(thread, event, guarded))
            return false;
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
    if (UNLIKELY(thread->detour & DETOUR_MOVED)) {
        if (!guarded)
            return false;
        thread_discard_moved_stacks(thread);
    }
    if (event_is_landing(event))
        return follow_landing(thread, event, guarded);
    if (!(event->is_exit ? follow_exit : follow_enter)(thread, event, guarded))
        return false;
    if (recording_is_narrowed())
        counts_follow_top(thread);
    if (event->is_untimed)
        return true; /* it has not looked for the frames that a jump has left */
    if ((thread->detour & DETOUR_JUMPED) && !event->replayed)
        thread->detour &= ~(uintptr_t)DETOUR_JUMPED;
    return true;
}

#endif
