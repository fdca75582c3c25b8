/* Signal handlers that interrupt a hook. The thread's state is then half changed, so their events
 * wait in a chunk of the process file, where they also survive a handler that ends the process.
 * The next hook after the interrupted one replays them. All functions need a guard. */
#ifndef CALLSIGHT_CORE_PENDING_H
#define CALLSIGHT_CORE_PENDING_H

#include "follow.h"

/* No kernel puts a handler closer than this below the code that it interrupts. */
enum {
    SIGNAL_FRAME_LEAST = 256
};

/* A coroutine that stays away for so many events is taken never to finish its hook. */
enum {
    SUSPENDED_HOOK_PATIENCE = 1000000
};

/* The words of trace_pending_event.writer. */
enum {
    PENDING_SITE,
    PENDING_FUNCTION,
    PENDING_CALL,
    PENDING_HOOK,
    PENDING_SP,
    PENDING_KEY
};

INTERNAL size_t pending_count(const struct thread *thread)
{
    return thread->pending ? thread->pending->used / sizeof(struct trace_pending_event) : 0;
}

INTERNAL struct trace_pending_event *pending_events(const struct thread *thread)
{
    return chunk_payload(thread->pending);
}

/* The innermost waiting enter that has no exit, as far as a frame needs it to create a site. */
INTERNAL struct frame pending_top(const struct thread *thread)
{
    struct frame top = {0, 0, NULL, NULL, FRAME_BASE, 0, 0, 0};
    size_t i = pending_count(thread), exits = 0;
    top.site = &PROCESS->no_site;
    while (i-- > 0) {
        const struct trace_pending_event *event = &pending_events(thread)[i];
        if (!event->site) {
            exits++;
        } else if (exits-- == 0) {
            top.site = (struct site *)(uintptr_t)event->writer[PENDING_SITE];
            top.sp = (uintptr_t)event->writer[PENDING_SP];
            break;
        }
    }
    return top;
}

INTERNAL bool pending_identify(struct thread *thread, struct event *event)
{
    struct frame top;
    event->key = event->sp;
    if (event->is_exit)
        return true;
    event->site = site_find(event->function, event->hook, event->call);
    if (!event->site) {
        top = pending_top(thread);
        event->site = site_create(event, &top);
    }
    if (!event->site)
        return false;
    event_find_key(thread, event);
    return true;
}

/* Whether the interrupted hook is still below us, or the handler has jumped out of it. */
INTERNAL bool pending_is_in_handler(struct thread *thread, const struct event *event)
{
    uintptr_t below = thread->busy - event->key;
    struct range in_use = signal_stack_at(event->key);
    if (in_use.size)
        thread->pending_signal_stack = in_use;
    if (in_use.size && !range_holds(in_use, thread->busy))
        return true;
    return event->key < thread->busy && below > SIGNAL_FRAME_LEAST &&
           (below < MEGABYTE || pending_count(thread) > 0);
}

/* Whether the handler has gone on to another coroutine, from which it may yet come back. */
INTERNAL bool pending_has_left_stack(struct thread *thread, const struct event *event)
{
    if (event->site && (event->site->flags & SITE_STARTS_STACK))
        return true;
    if (!thread->own_is_measured)
        own_stack_measure(thread);
    return stack_at(thread, event->key, event) != stack_at(thread, thread->busy, event) &&
           !signal_stack_at(event->key).size && !signal_stack_at(thread->busy).size;
}

/* Whether the interrupted hook may yet go on. It would do so with what it has read of the thread,
 * so until then that must not change. */
INTERNAL bool pending_must_wait(struct thread *thread, const struct event *event)
{
    if (pending_has_left_stack(thread, event)) {
        doubt_note(DOUBT_PREEMPTION);
        if (pending_count(thread) < SUSPENDED_HOOK_PATIENCE)
            return true;
    }
    return pending_is_in_handler(thread, event);
}

INTERNAL bool pending_grow(struct thread *thread)
{
    struct trace_chunk *old = thread->pending, *chunk = NULL;
    size_t size = old ? 2 * (size_t)old->size : KILOBYTE;
    lock();
    if (size <= TRACE_CHUNK_SIZE_MAX)
        chunk = store_chunk(TRACE_CHUNK_PENDING, size, 0);
    unlock();
    if (!chunk)
        return false;
    if (old) {
        uint32_t used = old->used;
        memcpy(chunk_payload(chunk), chunk_payload(old), used);
        PUBLISH(old->used, 0);
        PUBLISH(chunk->used, used);
    }
    thread->pending = chunk;
    return true;
}

INTERNAL void pending_add(struct thread *thread, struct event *event)
{
    struct trace_pending_event *waiting;
    struct trace_chunk *chunk = thread->pending;
    if (event_is_landing(event))
        return; /* a reader would take it for an exit */
    if ((!chunk || chunk->used + sizeof *waiting > chunk_capacity(chunk)) &&
        !pending_grow(thread)) {
        if (thread->fact)
            thread->fact->dropped++;
        return;
    }
    chunk = thread->pending;
    chunk->thread = thread->fact ? thread->fact->id : 0;
    waiting = pending_events(thread) + pending_count(thread);
    waiting->time = event_time(event);
    waiting->site = event->is_exit ? 0 : event->site->id;
    waiting->spare = event->binary;
    waiting->writer[PENDING_SITE] = (uintptr_t)event->site;
    waiting->writer[PENDING_FUNCTION] = event->function;
    waiting->writer[PENDING_CALL] = event->call;
    waiting->writer[PENDING_HOOK] = event->hook;
    waiting->writer[PENDING_SP] = event->sp;
    waiting->writer[PENDING_KEY] = event->key;
    PUBLISH(chunk->used, chunk->used + (uint32_t)sizeof *waiting);
    PUBLISH(thread->governor.has_deferred_hooks, true);
    thread->detour |= DETOUR_PENDING;
}

INTERNAL void pending_replay(struct thread *thread)
{
    size_t count = pending_count(thread), i;
    thread->detour &= ~(uintptr_t)DETOUR_PENDING;
    PUBLISH(thread->governor.has_deferred_hooks, false);
    if (count == 0)
        return;
    PUBLISH(thread->pending->used, 0);
    for (i = 0; i < count && is_recording(); i++) {
        const struct trace_pending_event *waiting = &pending_events(thread)[i];
        struct event event;
        memset(&event, 0, sizeof event);
        event.replayed = true;
        event.time = waiting->time;
        event.is_exit = !waiting->site;
        event.binary = waiting->spare;
        event.site = (struct site *)(uintptr_t)waiting->writer[PENDING_SITE];
        event.function = (uintptr_t)waiting->writer[PENDING_FUNCTION];
        event.call = (uintptr_t)waiting->writer[PENDING_CALL];
        event.hook = (uintptr_t)waiting->writer[PENDING_HOOK];
        event.sp = (uintptr_t)waiting->writer[PENDING_SP];
        event.key = (uintptr_t)waiting->writer[PENDING_KEY];
        event.slot = event.site ? &event.site->call : NULL;
        follow(thread, &event, true);
    }
    thread->pending_signal_stack.size = 0;
}

/* Carries on from a hook that will never finish. */
INTERNAL void pending_take_over(struct thread *thread)
{
    record_repair(thread, pending_count(thread) ? pending_events(thread)->time : clock_now());
    stack_settle(thread);
    thread->busy = 0;
}

#endif
