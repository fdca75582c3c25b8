/* How code under a guard gets hold of the calling thread, and how the end of that thread is seen.
 */
#ifndef CALLSIGHT_CORE_ACQUIRE_H
#define CALLSIGHT_CORE_ACQUIRE_H

#include "gate.h"
#include "handover.h"
#include "pending.h"
#include "process.h"

/* No hook has followed it since the last viewer left. */
INTERNAL void thread_forget_frames(struct thread *thread)
{
    stack_make_current(thread, &thread->own);
    thread->top = thread->own.frames;
    while (thread->coroutine_count > 0) {
        struct stack *stack = thread->coroutines[thread->coroutine_count - 1];
        stack->top = stack->frames;
        coroutine_remove(thread, stack);
    }
    stack_settle(thread);
}

INTERNAL struct thread *thread_claim(void)
{
    struct thread *thread;
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED)
        process_follow_fork();
    demand_check_viewer();
    if (!is_recording() || (thread = thread_attach()) == NULL ||
        ((thread->detour & (DETOUR_CLONED | DETOUR_FORKED)) == DETOUR_CLONED &&
         current_tid() != thread->tid))
        return NULL;
    /* A viewer's leaving waits for the threads that it sees guarded. */
    thread->guarded = true;
    thread->guard_count++;
    thread->guard_time = PROCESS->records_stalls ? clock_now() : 0;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (!is_recording()) {
        thread->guarded = false;
        return NULL;
    }
    if (thread->detour & DETOUR_PAUSED)
        thread_resume(thread);
    if ((thread->detour & DETOUR_FORKED) && SETTINGS->on_demand)
        thread_forget_frames(thread);
    if (thread->detour & DETOUR_FORKED)
        thread_continue_in_child(thread);
    if (!thread->busy)
        observers_after_unwinding(thread);
    return thread;
}

/* A thread may sleep for the runtime's lock or files. That must not be blamed on the call that it
 * is in. */
INTERNAL void thread_record_stall(struct thread *thread)
{
    enum {
        SHORTEST_STALLS_PER_MS = 10,
        OPERANDS = 4
    };
    uint64_t times[2];
    times[0] = thread->guard_time;
    times[1] = clock_now();
    if (times[1] - times[0] < PROCESS->ticks_per_ms / SHORTEST_STALLS_PER_MS ||
        SETTINGS->mode != TRACE_MODE_EVENTS || !is_recording() || thread->busy ||
        !thread_is_open(thread) || thread->totals || !events_have_room(thread, 1 + OPERANDS))
        return;
    events_next(thread)[1] = (uint32_t)times[0];
    events_next(thread)[2] = (uint32_t)(times[0] >> 32);
    events_next(thread)[3] = (uint32_t)times[1];
    events_next(thread)[4] = (uint32_t)(times[1] >> 32);
    events_commit_operation(thread, TRACE_OP_STALL, OPERANDS, 0);
}

INTERNAL void thread_release(struct thread *thread)
{
    if (thread->guard_time)
        thread_record_stall(thread);
    if (LOCALS_OUTLIVE_THREADS && thread->is_past_destructors)
        local_set(LOCAL_THREAD, 0);
    thread->guarded = false;
}

/* Brings the thread's record up to now, when any interrupted hook is known to be gone. */
INTERNAL void thread_catch_up(struct thread *thread)
{
    if (thread->busy)
        pending_take_over(thread);
    pending_replay(thread);
}

static bool copy_is_ending;

INTERNAL bool copy_is_recording(void)
{
    return LOAD(callsight_copy.state) == COPY_ON && is_recording();
}

/* It asks to be called a second time, which is after the program's own destructors. */
INTERNAL void on_thread_end(void *ending)
{
    struct thread *thread = ending;
    struct guard guard;
    if (thread->ended) {
        thread->is_past_destructors = true;
        return;
    }
    if (!copy_is_recording())
        return;
    guard_enter(&guard);
    thread = thread_claim();
    if (thread) {
        thread_catch_up(thread);
        thread_end(thread);
        pthread_setspecific(PROCESS->key, thread);
        thread_release(thread);
    }
    guard_leave(&guard);
}

/* One copy holds the key. If that one is unloaded, the next to come here makes another. */
INTERNAL void thread_watch_for_end(struct thread *thread)
{
    struct process *process = PROCESS;
    if (!process->key_owner && !copy_is_ending) {
        lock();
        if (!process->key_owner && pthread_key_create(&process->key, on_thread_end) == 0) {
            process->key_owner = &callsight_copy;
            process->key_epoch++;
        }
        unlock();
    }
    if (process->key_owner && thread->key_epoch != process->key_epoch) {
        thread->key_epoch = process->key_epoch;
        pthread_setspecific(process->key, thread);
    }
}

/* The calling thread, in this process image, or NULL if nothing is recorded. Needs a guard, and
 * is undone by thread_release. */
INTERNAL struct thread *thread_acquire(void)
{
    struct thread *thread = thread_claim();
    if (thread)
        thread_watch_for_end(thread);
    return thread;
}

#endif
