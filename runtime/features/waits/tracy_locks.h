/* Tracy's lock marks, which a program makes around any kind of lock.
 *
 * If the wait inside them is for a lock of the C library, the wrappers record it and its holder,
 * and the marks only give it their name. Any other wait is recorded when it ends, as a stretch of
 * the call that it is in: the program's own lock may make calls, so it cannot be a call itself. */
#ifndef CALLSIGHT_FEATURES_WAITS_TRACY_LOCKS_H
#define CALLSIGHT_FEATURES_WAITS_TRACY_LOCKS_H

#include "../marks/zones.h"
#include "holds.h"

INTERNAL void marked_lock_set_name(struct marked_lock *marked, const char *name, size_t size)
{
    struct clip clip = clip_text(name, size, sizeof marked->name - 1);
    clip_copy(marked->name, clip);
    marked->name[clip_stored_size(clip)] = '\0';
}

/* NULL while tracing is off, which all the other marks accept. */
EXPORTED struct marked_lock *___tracy_announce_lockable_ctx(const struct location *location)
{
    struct marked_lock *marked;
    struct guard guard;
    if (!marks_are_enabled() || is_own_call(this_thread))
        return NULL;
    guard_enter(&guard);
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED)
        process_follow_fork();
    lock();
    marked = memory_take(sizeof *marked);
    unlock();
    if (marked && location && location->name)
        marked_lock_set_name(marked, location->name, SIZE_UNTIL_NUL);
    guard_leave(&guard);
    return marked;
}

EXPORTED void ___tracy_terminate_lockable_ctx(struct marked_lock *marked)
{
    struct guard guard;
    if (!marked || !marks_are_enabled() || !is_recording() || is_own_call(this_thread))
        return;
    guard_enter(&guard);
    lock();
    memory_give(marked, sizeof *marked);
    unlock();
    guard_leave(&guard);
}

EXPORTED void ___tracy_custom_name_lockable_ctx(struct marked_lock *marked, const char *name,
                                                size_t size)
{
    if (marked)
        marked_lock_set_name(marked, name, size);
}

/* The calling thread, if marks of this lock are recorded. */
HOT struct thread *marked_lock_thread(const struct marked_lock *marked)
{
    return marked && marks_are_on() ? thread_in_library_call() : NULL;
}

INTERNAL void marked_wait_forget(struct thread *thread)
{
    if (thread->waits.marked_since)
        queue_leave((uintptr_t)thread->waits.marked);
    thread->waits.marked = NULL;
    thread->waits.marked_since = 0;
}

/* Tracy's own callers make the next mark only if this gives 1. */
EXPORTED int32_t ___tracy_before_lock_lockable_ctx(struct marked_lock *marked)
{
    struct thread *thread = marked_lock_thread(marked);
    if (!thread)
        return 1;
    marked_wait_forget(thread);
    thread->waits.marked = marked;
    if (LOAD(marked->holders) > 0) {
        thread->waits.marked_in_library = 0;
        thread->waits.marked_since = clock_now();
        queue_join((uintptr_t)marked, thread->waits.marked_since);
    }
    return 1;
}

INTERNAL void marked_wait_record(void *argument)
{
    const uint64_t *times = argument;
    struct thread *thread = thread_acquire();
    if (!thread)
        return;
    if (thread_takes_operation(thread, times[1]))
        events_describe_wait(thread, TRACE_OP_MARKED_WAIT, (uintptr_t)thread->waits.marked,
                             times[1] - times[0], thread->waits.marked->name, times[1]);
    thread_release(thread);
}

INTERNAL void marked_lock_was_taken(struct marked_lock *marked, uintptr_t call)
{
    struct thread *thread = marked_lock_thread(marked);
    uint64_t times[2];
    if (marked)
        __atomic_fetch_add(&marked->holders, 1, __ATOMIC_RELAXED);
    if (!thread)
        return;
    times[0] = thread->waits.marked == marked ? thread->waits.marked_since : 0;
    times[1] = times[0] ? clock_now() : 0;
    if (times[1] >= times[0] + shortest_wait() + 2 * thread->waits.marked_in_library)
        guard_run(marked_wait_record, times);
    marked_wait_forget(thread);
    lock_was_taken((uintptr_t)marked, call);
}

EXPORTED void ___tracy_after_lock_lockable_ctx(struct marked_lock *marked)
{
    marked_lock_was_taken(marked, (uintptr_t)__builtin_return_address(0));
}

EXPORTED void ___tracy_after_try_lock_lockable_ctx(struct marked_lock *marked, int32_t was_taken)
{
    if (was_taken)
        marked_lock_was_taken(marked, (uintptr_t)__builtin_return_address(0));
}

EXPORTED void ___tracy_after_unlock_lockable_ctx(struct marked_lock *marked)
{
    if (!marked)
        return;
    __atomic_fetch_sub(&marked->holders, 1, __ATOMIC_RELAXED);
    if (marks_are_on())
        lock_released_now((uintptr_t)marked);
}

/* A lock may have several holders anyway, so the marks of a shared one are the same functions. */
#define TRACY_LOCK_ALIAS(mark, kind)                                                               \
    extern __typeof__(___tracy_##mark##_lockable_ctx) ___tracy_##mark##_##kind##_lockable_ctx      \
        __attribute__((weak, visibility("protected"), alias("___tracy_" #mark "_lockable_ctx")))
#define TRACY_TAKING_ALIASES(kind)                                                                 \
    TRACY_LOCK_ALIAS(before_lock, kind);                                                           \
    TRACY_LOCK_ALIAS(after_lock, kind);                                                            \
    TRACY_LOCK_ALIAS(after_try_lock, kind);                                                        \
    TRACY_LOCK_ALIAS(after_unlock, kind)

TRACY_LOCK_ALIAS(announce, shared);
TRACY_LOCK_ALIAS(terminate, shared);
TRACY_LOCK_ALIAS(custom_name, shared);
TRACY_TAKING_ALIASES(shared);
TRACY_TAKING_ALIASES(shared_shared);

#endif
