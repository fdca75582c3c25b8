/* What every mark does first and last: it takes the calling thread, brings its shadow stack up to
 * date, and gives it back. Like a hook, it goes without a guard until it needs one. */
#ifndef CALLSIGHT_FEATURES_MARKS_MARKING_H
#define CALLSIGHT_FEATURES_MARKS_MARKING_H

#include "../../core/lifetime.h"
#include "zone_frames.h"

HOT void unseen_zones_add(intptr_t count)
{
    local_set(LOCAL_UNSEEN_ZONES, local_get(LOCAL_UNSEEN_ZONES) + (uintptr_t)count);
}

struct marking {
    struct thread *thread;
    struct event event;
    bool guarded, is_acquired;
    struct guard guard;
};

/* A viewer has rung, or a library's constructor makes marks before the program's has run. */
OUT_OF_LINE bool marks_start_copy(void)
{
    if (callsight_copy.is_listening)
        copy_start();
    else if (&early_program_name && early_program_name && *early_program_name)
        copy_construct();
    return LOAD(callsight_copy.state) == COPY_ON;
}

HOT bool marks_are_on(void)
{
    uint32_t state = LOAD(callsight_copy.state);
    return state == COPY_ON || (UNLIKELY(state == COPY_UNSTARTED) && marks_start_copy());
}

/* Whether there is a process to keep labels in: also while it waits for a viewer. */
INTERNAL bool marks_are_enabled(void)
{
    return marks_are_on() || callsight_copy.is_listening;
}

/* A fork child will record from its first event. */
HOT bool marks_are_wanted(void)
{
    return marks_are_on() && LOAD(callsight_copy.unforked->gate) <= GATE_RECORDING;
}

/* False if the recording has ended meanwhile. */
INTERNAL bool marking_guard(struct marking *marking)
{
    if (marking->guarded)
        return marking->is_acquired;
    guard_enter(&marking->guard);
    marking->guarded = true;
    /* The frames that this mark has seen must not be those of an earlier trace. */
    marking->is_acquired =
        !(marking->thread && (marking->thread->detour & DETOUR_FORKED)) && thread_acquire();
    return marking->is_acquired;
}

HOT bool marking_guard_unless(struct marking *marking, bool is_ready)
{
    return LIKELY(is_ready) || marking_guard(marking);
}

INTERNAL void marking_end(struct marking *marking)
{
    struct thread *thread = marking->thread;
    if (thread && marking->event.time >= thread->checkup_time && marking_guard(marking))
        thread_check_up(thread, marking->event.time);
    SIGNAL_FENCE();
    if (thread)
        thread->busy = 0;
    if (marking->guarded && this_thread)
        thread_release(this_thread);
    if (marking->guarded)
        guard_leave(&marking->guard);
}

/* A mark in a signal handler that has interrupted a hook or a mark is dropped, and counted. */
INTERNAL struct thread *marking_take_thread(struct marking *marking)
{
    struct thread *thread = this_thread;
    if (thread && is_recording() && !thread->busy && !handover_is_due(thread) &&
        !(thread->detour & (DETOUR_PENDING | DETOUR_FORKED | DETOUR_PAUSED)))
        return thread;
    if (!marking_guard(marking))
        return NULL;
    thread = this_thread;
    if (thread->busy && pending_must_wait(thread, &marking->event)) {
        if (thread->fact)
            thread->fact->dropped++;
        return NULL;
    }
    thread_catch_up(thread);
    handover_if_due(thread, 0);
    return thread;
}

/* Follows a switch of coroutines, and ends the calls that a jump or an exception has left. Only
 * hooks discover stacks: a mark on an unknown one belongs to the current. */
INTERNAL bool marking_find_place(struct marking *marking)
{
    struct thread *thread = marking->thread;
    struct event *event = &marking->event;
    struct place place;
    place.stack = stack_at(thread, event->sp, event);
    if (place.stack) {
        place.frame =
            frame_enclosing(thread, frame_after_jump(thread, place.stack, event), event->sp);
        place.frame = skip_overwritten(thread, place.frame);
    }
    if (place.stack && (!place_is_top(thread, place) || (place.frame->flags & FRAME_ZONE_ENDED))) {
        if (!marking_guard(marking))
            return false;
        follow_to(thread, place, event);
        zones_close_all_ended(thread);
        stack_settle(thread);
    }
    thread->detour &= ~(uintptr_t)DETOUR_JUMPED;
    return true;
}

INTERNAL bool marking_make_room_for_frame(struct marking *marking)
{
    struct thread *thread = marking->thread;
    return thread->top < thread->last_frame || (marking_guard(marking) && stack_grow(thread));
}

/* Gives the zones that began unseen silent frames, for their ends to find. */
INTERNAL bool marking_add_unseen_zones(struct marking *marking)
{
    const uint32_t handed_on = FRAME_WANTED | FRAME_SKIPPED;
    struct thread *thread = marking->thread;
    for (; local_get(LOCAL_UNSEEN_ZONES) > 0; unseen_zones_add(-1)) {
        if (!marking_make_room_for_frame(marking))
            return false;
        zone_fill(thread, &PROCESS->no_site,
                  FRAME_ZONE | FRAME_SILENT | (thread->top->flags & handed_on));
        SIGNAL_FENCE();
        thread->top++;
    }
    return true;
}

/* The calling thread, marked busy, or NULL if the mark is not to be recorded. `sp` and `call` are
 * the stack pointer and return address of the program's call. marking_end follows either way. */
INTERNAL struct thread *marking_begin(struct marking *marking, uintptr_t sp, uintptr_t call)
{
    struct event *event = &marking->event;
    marking->thread = NULL;
    marking->guarded = false;
    event->key = event->sp = sp;
    event->hook = event->call = call;
    event->is_exit = event->binary = event->replayed = false;
    event->site = NULL;
    event->registers = NULL;
    event->time = 0;
    if (!marks_are_wanted() || is_own_call(this_thread) ||
        (marking->thread = marking_take_thread(marking)) == NULL)
        return NULL;
    thread_mark_busy(marking->thread, sp);
    if (UNLIKELY(marking->thread->busy != sp)) {
        thread_unmark_busy(marking->thread, sp);
        return marking->thread = NULL;
    }
    if (!marking_find_place(marking) || !marking_add_unseen_zones(marking))
        return NULL;
    if (SETTINGS->threads && name_needs_reading(marking->thread, event) && marking_guard(marking))
        thread_read_name(marking->thread);
    return marking->thread;
}

INTERNAL uint64_t marking_time(struct marking *marking)
{
    return event_time(&marking->event);
}

/* Makes the thread ready for an operation of `words` operands. False if it is not recorded. */
INTERNAL bool marking_reserve(struct marking *marking, uint32_t words)
{
    struct thread *thread = marking->thread;
    if (thread->muted)
        return false;
    if (!thread_is_open(thread) &&
        !(marking_guard(marking) && record_open(thread, marking_time(marking))))
        return false;
    return marking_guard_unless(marking, thread->totals ||
                                             events_have_room(thread, words + EVENT_MOST_WORDS));
}

INTERNAL bool marking_store_label(struct marking *marking, struct label *label)
{
    if (label_is_stored(label))
        return true;
    if (!marking_guard(marking))
        return false;
    lock();
    label_store(label);
    unlock();
    return true;
}

/* The thread's record of values or of a series, in a totals mode, or NULL. */
INTERNAL void *marking_totals(struct marking *marking, uint32_t path, const struct site *site)
{
    struct totals *totals = marking->thread->totals;
    if (!totals_extra(totals, path, site) && marking_guard(marking))
        totals_add_extra(totals, path, site);
    return totals_extra(totals, path, site);
}

/* Writes an operation whose operands are a text, after the colour if it is a message. */
INTERNAL void marking_write_text(struct marking *marking, enum trace_operation type, uint32_t color,
                                 struct clip text)
{
    struct thread *thread = marking->thread;
    uint32_t size = clip_stored_size(text);
    uint32_t length = (type == TRACE_OP_MESSAGE) + 1 + (size + EVENT_SIZE - 1) / EVENT_SIZE;
    uint32_t words = 1 + (length >= TRACE_LENGTH_LONG) + length, delta, *next;
    if (keeps_totals() || !marking_reserve(marking, words) || thread->totals)
        return;
    delta = events_begin(thread, words, marking_time(marking));
    next = events_next(thread);
    next[words - 1] = 0;
    *next++ = operation_word(type, length < TRACE_LENGTH_LONG ? length : TRACE_LENGTH_LONG, delta);
    if (length >= TRACE_LENGTH_LONG)
        *next++ = length;
    if (type == TRACE_OP_MESSAGE)
        *next++ = color;
    *next++ = size;
    sanitizer_look_away(); /* the buffer may have been another thread's */
    clip_copy((char *)next, text);
    sanitizer_look_again();
    thread->other_words += words;
    events_commit(thread, words, thread->top);
}

#endif
