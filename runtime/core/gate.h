/* Pausing a recording. The calls that are open stay open; those that have returned meanwhile are
 * found dead when it resumes, as after a jump, and end at the last event before the pause. */
#ifndef CALLSIGHT_CORE_GATE_H
#define CALLSIGHT_CORE_GATE_H

#include "../os/guard.h"

/* Needs the lock. */
INTERNAL void threads_detour(uintptr_t reason)
{
    struct thread *thread;
    for (thread = IMAGE->threads; thread; thread = thread->next)
        __atomic_fetch_or(&thread->detour, reason, __ATOMIC_SEQ_CST);
    cells_clear_all();
}

/* Needs the lock. */
INTERNAL bool threads_are_guarded(const struct thread *thread)
{
    for (; thread; thread = thread->next)
        if (LOAD(thread->guarded))
            return true;
    return false;
}

/* Whether the trace is open, though perhaps paused. */
INTERNAL bool gate_has_trace(void)
{
    return is_recording() || LOAD(callsight_copy.unforked->gate) == GATE_PAUSED;
}

/* Holds for fork children and later viewers too. Takes the lock. */
INTERNAL void gate_set_paused(bool paused)
{
    lock();
    PROCESS->is_paused = paused;
    if (gate_has_trace())
        PUBLISH(callsight_copy.unforked->gate, paused ? GATE_PAUSED : GATE_RECORDING);
    if (paused)
        threads_detour(DETOUR_PAUSED);
    unlock();
}

/* For callsight_start and callsight_stop, at any time and without a guard. Neither starts the
 * runtime, undoes a bound, or makes a program record while it waits for a viewer. */
INTERNAL __attribute__((unused)) void recording_set_paused(bool paused)
{
    struct guard guard;
    if (!LOAD(callsight_copy.unforked) || is_own_call(this_thread))
        return;
    guard_enter(&guard);
    gate_set_paused(paused);
    guard_leave(&guard);
}

INTERNAL bool demand_has_viewer(void)
{
    const struct trace_control *control = PROCESS->demand.control;
    uint32_t requester = LOAD(control->requester);
    return requester && requester == (LOAD(control->presence.futex) & TRACE_CONTROL_HOLDER_MASK);
}

/* A viewer that is killed cannot ring, so a hook does it. */
INTERNAL void demand_check_viewer(void)
{
    if (callsight_copy.is_listening && !demand_has_viewer())
        __sync_bool_compare_and_swap(&callsight_copy.state, COPY_ON, COPY_UNSTARTED);
}

/* At a thread's first event after a pause. */
INTERNAL void thread_resume(struct thread *thread)
{
    __atomic_fetch_and(&thread->detour, ~(uintptr_t)DETOUR_PAUSED, __ATOMIC_SEQ_CST);
    thread->jump_landing = 0; /* an earlier jump says nothing of the frames that are open now */
    __atomic_fetch_or(&thread->detour, DETOUR_JUMPED, __ATOMIC_SEQ_CST);
}

#endif
