/* The slow path: every event that a hook cannot record by itself comes to `dispatch`. */
#ifndef CALLSIGHT_HOOKS_DISPATCH_H
#define CALLSIGHT_HOOKS_DISPATCH_H

#include "../core/acquire.h"

/* Binary hooks are called with the stack aligned any way. */
#if defined(__x86_64__) || defined(__i386__)
#define ALIGNS_STACK __attribute__((force_align_arg_pointer))
#else
#define ALIGNS_STACK
#endif

INTERNAL void dispatch_to_thread(struct thread *thread, struct event *event)
{
    if (thread->busy) {
        if (!pending_identify(thread, event))
            return;
        if (pending_must_wait(thread, event)) {
            pending_add(thread, event);
            return;
        }
    }
    meter_pause(thread->meter);
    thread_catch_up(thread);
    handover_if_due(thread, event->time);
    thread->busy = event->sp;
    governor_note_pause(thread, event);
    follow(thread, event, true);
    if (event->time >= thread->checkup_time)
        thread_check_up(thread, event->time);
    governor_attend(thread, event->time);
    meter_resume(thread->meter);
    thread->busy = 0;
}

INTERNAL void dispatch_under_guard(void *event)
{
    struct thread *thread = thread_acquire();
    if (thread) {
        dispatch_to_thread(thread, event);
        thread_release(thread);
    }
}

OUT_OF_LINE void dispatch_guarded(struct event *event)
{
    /* The guard's own time belongs outside the call, so an exit is timed before it. */
    if (event->is_exit && SETTINGS->clock == TRACE_CLOCK_CYCLES)
        event_time(event);
    else if (!event->is_exit)
        event->time = 0;
    guard_run(dispatch_under_guard, event);
}

/* Any body takes any thread, if slowly, so others may be in the hooks meanwhile. A fork child has a
 * timeline of its own, and so changes back. */
HOT void dispatch_follow_stage(void)
{
    const struct hooks *wanted = callsight_copy.hooks_by_stage[IMAGE->timeline_has_ended];
    struct hooks *hooks = &callsight_copy.hooks;
    if (LIKELY(hooks->source_exit == wanted->source_exit))
        return;
    PUBLISH(hooks->binary_enter, wanted->binary_enter);
    PUBLISH(hooks->binary_exit, wanted->binary_exit);
    PUBLISH(hooks->source_enter, wanted->source_enter);
    PUBLISH(hooks->source_exit, wanted->source_exit);
}

OUT_OF_LINE void dispatch_started(struct event *event)
{
    struct thread *thread = this_thread;
    uint32_t gate = LOAD(callsight_copy.unforked->gate);
    if (gate == GATE_STOPPED) {
        __sync_bool_compare_and_swap(&callsight_copy.state, COPY_ON, COPY_OFF);
        return;
    }
    demand_check_viewer();
    if (gate == GATE_PAUSED || gate == GATE_WAITING) {
        if (thread)
            thread->detour |= DETOUR_PAUSED;
        return;
    }
    if (is_own_call(thread)) {
        /* Where signals cannot be blocked, this is a handler that has interrupted a guard. */
        if (thread && thread->fact && !may_call(SYS_rt_sigprocmask))
            thread->fact->dropped++;
        return;
    }
    dispatch_follow_stage();
    if (thread && gate == GATE_RECORDING && !thread->busy && !handover_is_due(thread) &&
        !(thread->detour & (DETOUR_PENDING | DETOUR_FORKED | DETOUR_PAUSED))) {
        bool followed;
        thread_mark_busy(thread, event->sp);
        followed = thread->busy == event->sp && follow(thread, event, false);
        thread_unmark_busy(thread, event->sp);
        if (followed)
            return;
    }
    dispatch_guarded(event);
}

HOT void dispatch_expect_vectors(const struct event *event)
{
    if (event->binary && callsight_copy.vectors == VECTORS_UNUSED)
        callsight_copy.vectors = machine_has_xsave() ? VECTORS_XSAVE : VECTORS_FXSAVE;
}

OUT_OF_LINE ALIGNS_STACK void dispatch(struct event *event)
{
    dispatch_expect_vectors(event);
    if (LOAD(callsight_copy.state) == COPY_ON)
        dispatch_started(event);
}

#endif
