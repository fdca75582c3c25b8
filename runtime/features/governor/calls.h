/* The hooks of counted functions, for as long as they are called. A table of their hook calls lets
 * most of them return at once, without a look at the clock or a change to the shadow stack. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_CALLS_H
#define CALLSIGHT_FEATURES_GOVERNOR_CALLS_H

#include "../../core/gate.h"
#include "rewrite.h"

enum {
    MOST_PATIENCE_DOUBLINGS = 14
};

HOT uintptr_t event_hook_call(const struct event *event)
{
    return event->is_exit && !event->binary && exit_is_tail_call(event) ? 0 : event->hook;
}

HOT struct hook_call **hook_call_bucket(const struct event *event)
{
    return &GOVERNOR->calls[governed_hash(event_hook_call(event) * 9 + event->function)];
}

HOT struct hook_call *hook_call_find(const struct event *event)
{
    struct hook_call *call = LOAD(*hook_call_bucket(event));
    while (call && (call->hook != event_hook_call(event) || call->function != event->function ||
                    call->module->closed))
        call = call->next;
    return call;
}

INTERNAL uint32_t hook_call_patience(const struct hook_call *call)
{
    uint32_t first = SETTINGS->governor.seed ? 1 + (uint32_t)(call->hook % 3) : FIRST_PATIENCE;
    return first << (call->attempts < MOST_PATIENCE_DOUBLINGS ? call->attempts
                                                              : MOST_PATIENCE_DOUBLINGS);
}

/* Needs a guard, and takes the lock. */
INTERNAL struct hook_call *hook_call_add(const struct event *event, struct governed *governed)
{
    uintptr_t hook = event_hook_call(event);
    struct module *module = module_at(hook ? hook : event->function, true);
    struct hook_call *call;
    if (!module || module->closed)
        return NULL;
    lock();
    call = hook_call_find(event);
    if (!call && (call = memory_need(NULL, 0, sizeof *call)) != NULL) {
        call->hook = hook;
        call->function = event->function;
        call->governed = governed;
        call->module = module;
        call->is_exit = event->is_exit;
        call->binary = event->binary;
        call->patience = hook_call_patience(call);
        call->next = *hook_call_bucket(event);
        call->older = GOVERNOR->newest_call;
        PUBLISH(GOVERNOR->newest_call, call);
        PUBLISH(*hook_call_bucket(event), call);
    }
    unlock();
    return call;
}

/* Notes one run. False if the call is due to be looked at. Threads may lose each other's runs. */
HOT bool hook_call_note_run(struct hook_call *call)
{
    uint32_t patience = __atomic_load_n(&call->patience, __ATOMIC_RELAXED);
    if (patience > 1)
        __atomic_store_n(&call->patience, patience - 1, __ATOMIC_RELAXED);
    return patience != 1;
}

/* Keeps the table, and has a call rewritten when it is due. False if that needs a guard. */
INTERNAL bool hook_call_attend(const struct event *event, struct governed *governed, bool guarded)
{
    struct hook_call *call = hook_call_find(event);
    if (event->replayed || (call && hook_call_note_run(call)))
        return true;
    if (!guarded)
        return false;
    if (!call)
        call = hook_call_add(event, governed);
    if (call && LOAD(call->patience) == 1) {
        call->attempts++;
        PUBLISH(call->patience, hook_call_rewrite(call) ? 0 : hook_call_patience(call));
    }
    return true;
}

/* Whether the machine frame at `sp` holds a timed call of a function, inlined or not. */
HOT bool frame_times_function(const struct frame *top, uintptr_t sp, uintptr_t function)
{
    for (; top->sp == sp && !frame_is_base(top); top--)
        if (top->site->function == function)
            return true;
    return false;
}

/* Whether a source exit is from a machine frame below that of a timed call, and not from that very
 * frame after an alloca, or from a part that the compiler has split off an inlined function. In a
 * recursion both have the same return address, but a frame below has it in its own slot. */
INTERNAL bool exit_is_from_below(const struct frame *frame, const struct event *event)
{
    uintptr_t slot_offset = (uintptr_t)frame->slot - frame->sp;
    if (event->sp - (exit_is_tail_call(event) ? WORD : 0) >= frame->sp)
        return false;
    if (frame->site->call != event->call)
        return frame->site->function != event->function || !frame->site->host;
    return event->replayed || exit_is_tail_call(event) || slot_offset > MEGABYTE ||
           frame->site->function != event->function ||
           machine_slot_holds((const uintptr_t *)(event->sp + slot_offset), event->call);
}

/* Whether it takes no more than the top frame to see that an exit ends no timed call. */
HOT bool exit_is_plainly_counted(const struct thread *thread, const struct event *event)
{
    const struct frame *top;
    if (!thread || thread->busy || (thread->detour & DETOUR_PENDING) || event->sp < thread->floor)
        return false;
    top = frame_under_zones(thread->top);
    if (event->binary)
        return event->sp < top->key;
    if (event->sp == top->sp && !exit_is_tail_call(event))
        return !frame_times_function(top, event->sp, event->function);
    return exit_is_from_below(top, event);
}

/* A function that is inlined into a timed call of itself is timed too, since the exits of the two
 * could not be told apart. */
HOT bool enter_is_untimed(const struct thread *thread, const struct event *event,
                          const struct governed *governed)
{
    return governed_is_counted(governed) &&
           (event->binary || governed_is_settled(governed) ||
            !frame_times_function(thread->top, event->sp, event->function));
}

/* The first thing that the slow path tries. False, having done nothing, for any other event. */
HOT bool governor_takes(const struct event *event)
{
    const struct thread *thread = this_thread;
    struct hook_call *call;
    uint64_t *counters;
    if (LIKELY(!GOVERNOR->counted_count) || (call = hook_call_find(event)) == NULL ||
        (callsight_copy.is_listening && !demand_has_viewer()))
        return false;
    if (event->is_exit)
        return (governed_is_settled(call->governed) || exit_is_plainly_counted(thread, event)) &&
               hook_call_note_run(call);
    if (!thread || !enter_is_untimed(thread, event, call->governed) ||
        (counters = cell_counters()) == NULL || !hook_call_note_run(call))
        return false;
    counter_add_one(counters + call->governed->index);
    return true;
}

/* A function that has no exit hooks is counted from its first call. False if that needs a guard. */
HOT bool governor_admits_site(const struct site *site, bool guarded)
{
    if (LIKELY(!(site->flags & SITE_HAS_NO_EXITS)) || !site->governed ||
        governed_is_counted(site->governed))
        return true;
    if (guarded) {
        lock();
        governed_count_from_now(site->governed);
        unlock();
    }
    return guarded;
}

/* Counts an enter that has come all the way. False if that needs a guard. */
INTERNAL bool governor_count(struct thread *thread, struct event *event, bool guarded)
{
    struct governor_thread *own = &thread->governor;
    struct governed *governed = event->site->governed;
    event->is_untimed = true;
    if (thread->muted)
        return true;
    if (!counts_are_ready(thread, governed) && !(guarded && counts_open(thread)))
        return false;
    if (guarded)
        cell_adopt(thread);
    if (!hook_call_attend(event, governed, guarded))
        return false;
    if (frame_is_base(thread->top) && !recording_is_narrowed())
        own->counts_outside_calls = true;
    counts_follow_top(thread);
    counter_add_one(own->aim + governed->index);
    return true;
}

/* Whether an exit that has been placed may be that of a counted call. A binary one can come from
 * where a timed call was before a jump left it. */
HOT bool exit_is_counted(const struct thread *thread, struct place place, const struct event *event)
{
    const struct frame *frame = place.frame;
    if (LIKELY(!GOVERNOR->counted_count))
        return false;
    if (!frame)
        return true;
    if (event->binary)
        return frame->site->call != event->call ||
               frame > frame_after_jump(thread, place.stack, event);
    return governed_is_counted(frame->site->governed) && exit_is_from_below(frame, event);
}

/* False if it needs a guard. */
INTERNAL bool governor_pass_exit(struct event *event, bool guarded)
{
    struct governed *governed = event->binary ? NULL : governed_find(event->function);
    event->is_untimed = true;
    return (!event->binary && !governed_is_counted(governed)) ||
           hook_call_attend(event, governed, guarded);
}

/* A timed function may be inlined into a counted one. It needs that host for as long as timed calls
 * of the host are open, and is then put directly under its caller, to be on the fast path again. */
INTERNAL void site_follow_counted_host(const struct thread *thread, struct event *event)
{
    struct site *site = event->site;
    uintptr_t host = site->host;
    const struct frame *frame;
    if (LIKELY(!GOVERNOR->counted_count) || event->binary)
        return;
    frame = frame_under_zones(frame_enclosing(thread, thread->top, event->sp));
    if (!host && governed_is_counted(frame->site->governed) && event_is_inlined(event, frame))
        site->host = frame->site->function;
    else if (host && (host == site->function || governed_is_settled(governed_find(host))) &&
             !event_is_inlined(event, frame))
        site->host = 0;
    else
        return;
    event_find_key(thread, event);
}

/* Has all functions timed again, for the next viewer. Needs the lock. */
INTERNAL void governor_start_over(void)
{
    struct governor *governor = GOVERNOR;
    struct governed *governed;
    if (!hook_calls_restore())
        return;
    for (governed = governor->newest_counted; governed; governed = governed->older_counted)
        PUBLISH(governed->state, GOVERNED_TIMED);
    memset(governor->functions, 0, sizeof governor->functions);
    governor->newest_counted = NULL;
    governor->newest_call = NULL;
    memset(governor->calls, 0, sizeof governor->calls);
    PUBLISH(governor->counted_count, 0);
}

#endif
