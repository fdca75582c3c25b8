/* A call that may wait, from its beginning to its end. It becomes a call in the trace only if the
 * thread really waited, and that is known only afterwards.
 *
 * So its enter is left as a pending event, like that of a signal handler: see core/pending.h. A
 * call that turns out brief takes it back. Otherwise it is replayed, by the end of the wait or by
 * the hook of a handler that comes first. A reader finds it there if the wait never ends. */
#ifndef CALLSIGHT_FEATURES_WAITS_WAITING_H
#define CALLSIGHT_FEATURES_WAITS_WAITING_H

#include "objects.h"

#ifdef MACHINE_HAS_IMPORTS

enum {
    FIRST_PENDING_CHUNK = sizeof(struct trace_chunk) + sizeof(struct trace_pending_event),
    USAGE_OF_THREAD = 1,
    CREDIT_MS = 500
};

/* The program's call of a wrapper. */
struct library_call {
    const struct import *import;
    uintptr_t call;
    uintptr_t key; /* as for a frame */
};

#define LIBRARY_CALL(place, called)                                                                \
    ((place).import = (called), (place).call = (uintptr_t)__builtin_return_address(0),             \
     (place).key = CALLER_SP() - WORD)

struct wait {
    struct library_call from;
    struct thread *thread;
    struct site *site;
    uint64_t start, end;
    enum wait_object kind;
    uintptr_t object, length;
    long result;
    bool may_be_busy; /* a long call may have spent its time on the CPU */
    bool is_bounded;  /* a lock or a join with a time limit, which is no part of a deadlock */
};

/* The wrapper stands for the function, since that is where a tail call jumps to. Takes the lock. */
INTERNAL struct site *wait_site_create(const struct library_call *from)
{
    struct site like, *site;
    memset(&like, 0, sizeof like);
    like.function = like.entry = like.hook = like.entry_hook = (uintptr_t)from->import->wrapper;
    like.call = from->call;
    like.library_name = from->import->name;
    like.flags = SITE_BINARY | SITE_NO_SLOT;
    like.module = from->import->real ? module_at(from->import->real, false) : NULL;
    like.call_module = module_at(from->call, false);
    lock();
    site = site_intern(&like);
    unlock();
    return site;
}

INTERNAL void wait_prepare(void *argument)
{
    struct wait *wait = argument;
    struct thread *thread = thread_acquire();
    if (!thread)
        return;
    wait->site = wait_site_create(&wait->from);
    lock();
    if (!thread->pending)
        thread->pending = store_chunk(TRACE_CHUNK_PENDING, FIRST_PENDING_CHUNK, thread->fact->id);
    unlock();
    thread_release(thread);
}

INTERNAL bool wait_is_pending(const struct wait *wait)
{
    const struct trace_pending_event *first = pending_events(wait->thread);
    return pending_count(wait->thread) == 1 && first->time == wait->start &&
           first->writer[PENDING_KEY] == wait->from.key;
}

INTERNAL void wait_withdraw(struct thread *thread)
{
    PUBLISH(thread->pending->used, 0);
    __atomic_fetch_and(&thread->detour, ~(uintptr_t)DETOUR_PENDING, __ATOMIC_RELAXED);
    SIGNAL_FENCE();
}

/* False if a signal handler has used the same place meanwhile. */
INTERNAL bool wait_leave_pending(struct wait *wait)
{
    struct thread *thread = wait->thread;
    struct trace_pending_event *enter = pending_events(thread);
    uint32_t turn = ++thread->waits.begun;
    SIGNAL_FENCE();
    enter->time = wait->start = clock_now();
    enter->site = wait->site->id;
    enter->spare = true;
    enter->writer[PENDING_SITE] = (uintptr_t)wait->site;
    enter->writer[PENDING_FUNCTION] = enter->writer[PENDING_HOOK] = wait->site->hook;
    enter->writer[PENDING_CALL] = wait->from.call;
    enter->writer[PENDING_SP] = enter->writer[PENDING_KEY] = wait->from.key;
    PUBLISH(thread->pending->used, (uint32_t)sizeof *enter);
    if (LOAD(thread->waits.begun) != turn) {
        wait_withdraw(thread);
        return false;
    }
    __atomic_fetch_or(&thread->detour, DETOUR_PENDING, __ATOMIC_RELAXED);
    return true;
}

INTERNAL enum trace_awaited wait_awaited_kind(const struct wait *wait)
{
    if (wait->kind == OBJECT_LOCK && !wait->is_bounded)
        return TRACE_AWAITS_LOCK;
    if (wait->kind == OBJECT_THREAD && !wait->is_bounded)
        return TRACE_AWAITS_THREAD;
    if (wait->kind >= OBJECT_VARIABLE)
        return TRACE_AWAITS_VARIABLE;
    return wait->kind == OBJECT_DESCRIPTOR ? TRACE_AWAITS_DESCRIPTOR : TRACE_AWAITS_OTHER;
}

/* All that a reader learns of the object if the wait never ends. */
INTERNAL void wait_note_object(const struct wait *wait)
{
    struct trace_holds *holds = wait->thread->waits.holds;
    if (!holds)
        return;
    holds->awaited = wait->object;
    holds->awaited_since = wait->start;
    holds->awaiting_call = wait->from.call;
    holds->awaited_kind = wait_awaited_kind(wait);
}

/* Whether the thread has given up the CPU since it was last asked. In doubt, it has. */
OUT_OF_LINE bool thread_has_slept(struct thread *thread, uint64_t time)
{
    struct rusage usage;
    long before = thread->waits.sleeps;
    int error = errno;
    bool is_known =
        !sandbox_has_unseen_filter() && syscall(SYS_getrusage, USAGE_OF_THREAD, &usage) == 0;
    errno = error;
    thread->waits.sleeps_time = time;
    if (is_known)
        thread->waits.sleeps = usage.ru_nvcsw;
    return !is_known || usage.ru_nvcsw != before;
}

/* A counted call leaves no frame, so a thread whose outermost call is one may always be in it. */
HOT bool thread_may_be_in_call(const struct thread *thread)
{
    return frame_is_recorded(thread->top) ||
           (frame_is_base(thread->top) && thread->governor.counts_outside_calls);
}

/* False if the call is not watched: it is outside all recorded calls, or inside another wait. */
OUT_OF_LINE bool wait_begin(struct wait *wait)
{
    struct thread *thread = wait->thread = thread_in_library_call();
    uintptr_t wrapper = (uintptr_t)wait->from.import->wrapper;
    if (!thread || thread->busy || pending_count(thread) || thread->muted ||
        !thread_may_be_in_call(thread) || local_get(LOCAL_IS_GUARDED))
        return false;
    wait->site = site_find(wrapper, wrapper, wait->from.call);
    if (UNLIKELY(!wait->site || !thread->pending))
        guard_run(wait_prepare, wait);
    if (UNLIKELY(!thread->waits.holds))
        holds_make_room(thread);
    if (!wait->site || !thread->pending || !is_recording() || !wait_leave_pending(wait))
        return false;
    wait_note_object(wait);
    /* Or a sleep of long ago, such as a page fault's, would make a busy call a wait. */
    if (UNLIKELY(wait->start - thread->waits.sleeps_time > PROCESS->ticks_per_ms) &&
        wait->may_be_busy)
        thread_has_slept(thread, wait->start);
    return true;
}

INTERNAL void wait_write_object(const struct wait *wait)
{
    const struct marked_lock *marked = wait->thread->waits.marked;
    uintptr_t address = wait->kind >= OBJECT_VARIABLE ? wait->object : 0;
    char words[OBJECT_TEXT_MOST] = "";
    struct text text = text_in(words, sizeof words);
    describe_object(&text, wait->kind, wait->object, wait->length, wait->result);
    if (marked && wait->kind == OBJECT_LOCK)
        text_add(&text, marked->name);
    address_mention(address, false);
    events_describe_wait(wait->thread, TRACE_OP_AWAITED, address, wait->kind == OBJECT_LOCK, words,
                         wait->end);
}

INTERNAL void wait_record(void *argument)
{
    const struct wait *wait = argument;
    struct thread *thread = thread_acquire();
    struct event event;
    struct place place;
    if (!thread)
        return;
    event_fill(&event, wait->site->hook, wait->from.call, wait->site->hook, wait->from.key, 0,
               HOOK_EXIT | HOOK_BINARY);
    event.time = wait->end;
    if (thread->busy && pending_identify(thread, &event) && pending_must_wait(thread, &event)) {
        pending_add(thread, &event);
        thread_release(thread);
        return;
    }
    thread_catch_up(thread);
    place = place_exit(thread, &event);
    if (place.frame && place.frame->site == wait->site) {
        if (place_is_top(thread, place) && frame_is_recorded(place.frame) && !thread->totals)
            wait_write_object(wait);
        /* The chores of a guarded hook are left for later while the program holds a lock. */
        if (wait->kind >= OBJECT_VARIABLE && !thread->busy && !handover_is_due(thread))
            follow(thread, &event, true);
        else
            dispatch_to_thread(thread, &event);
    }
    thread_release(thread);
}

/* A signal handler may have forked, or moved its coroutine to another thread. */
HOT bool wait_is_of_this_trace(const struct wait *wait)
{
    return LOAD(callsight_copy.unforked->gate) != GATE_FORKED && wait->thread == this_thread &&
           !(wait->thread->detour & DETOUR_FORKED) && wait->thread->pending;
}

INTERNAL void waits_tell_of_omission(void *unused)
{
    struct thread *thread = thread_acquire();
    (void)unused;
    if (!thread)
        return;
    lock();
    if (!IMAGE->waits.has_omitted)
        notice_add(TRACE_NOTICE_WAITS_OMITTED, 0, "");
    IMAGE->waits.has_omitted = true;
    unlock();
    thread_release(thread);
}

/* A busy server waits for a moment in each request. Such waits get half of the overhead budget, and
 * may run ahead of it for a while. Those for locks cost less, and blame needs them all. */
INTERNAL bool wait_is_affordable(const struct wait *wait)
{
    if (!SETTINGS->governor.is_on || wait->kind == OBJECT_LOCK ||
        wait->end - wait->start >= PROCESS->ticks_per_ms ||
        wait->thread->waits.paid_at <= wait->end + CREDIT_MS * PROCESS->ticks_per_ms)
        return true;
    if (!LOAD(IMAGE->waits.has_omitted))
        guard_run(waits_tell_of_omission, NULL);
    return false;
}

/* What takes longer than a few system calls was not spent, but lost to the machine. */
INTERNAL void wait_pay(const struct wait *wait)
{
    struct waits_thread *own = &wait->thread->waits;
    uint64_t cost = clock_now() - wait->end, most = shortest_wait();
    own->paid_at = (own->paid_at > wait->end ? own->paid_at : wait->end) +
                   (cost < most ? cost : most) * 2 * 10000 / (SETTINGS->governor.budget + 1);
}

INTERNAL bool wait_has_slept(const struct wait *wait)
{
    if (wait->may_be_busy)
        return thread_has_slept(wait->thread, wait->end);
    wait->thread->waits.sleeps_time = 0;
    return true;
}

/* After a wait_begin that was true. It keeps errno. */
OUT_OF_LINE void wait_end(struct wait *wait)
{
    struct thread *thread = wait->thread;
    bool is_examined, is_withdrawn;
    if (!wait_is_of_this_trace(wait))
        return;
    wait->end = clock_now();
    if (thread->waits.holds)
        thread->waits.holds->awaited_kind = TRACE_AWAITS_OTHER;
    is_examined =
        wait->end - wait->start >= shortest_wait() && is_recording() && wait_is_affordable(wait);
    is_withdrawn = !(is_examined && wait_has_slept(wait)) && wait_is_pending(wait);
    if (is_withdrawn)
        wait_withdraw(thread);
    if (!is_withdrawn || UNLIKELY(thread->top->site == wait->site))
        guard_run(wait_record, wait);
    if (is_examined && wait->kind != OBJECT_LOCK)
        wait_pay(wait);
}

/* Like wait_begin, for a lock that was not free. */
INTERNAL bool lock_wait_begin(struct wait *wait, uintptr_t lock, bool is_bounded)
{
    wait->kind = OBJECT_LOCK;
    wait->object = lock;
    wait->may_be_busy = false;
    wait->is_bounded = is_bounded;
    if (!wait_begin(wait))
        return false;
    queue_join(lock, wait->start);
    return true;
}

INTERNAL void lock_wait_end(struct wait *wait)
{
    queue_leave(wait->object);
    wait_end(wait);
    if (wait->thread->waits.marked_since)
        wait->thread->waits.marked_in_library += clock_now() - wait->start;
}

#endif

#endif
