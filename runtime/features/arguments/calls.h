/* Records a call's arguments after its enter, and its result before its exit. They are taken
 * outside the call's time. */
#ifndef CALLSIGHT_FEATURES_ARGUMENTS_CALLS_H
#define CALLSIGHT_FEATURES_ARGUMENTS_CALLS_H

#include "../../core/observer.h"
#include "values.h"

enum {
    OTHER_OBSERVERS_WORDS = 32,
    RETURN_OPCODE = 0xC3,
    REPEAT_PREFIX = 0xF3
};

INTERNAL uintptr_t probed_bias(const struct site *site)
{
    return site->module->bias;
}

INTERNAL const struct trace_probe *probe_of_enter(const struct event *event)
{
    const struct site *site = event->site;
    const struct trace_probe *probe;
    if (event->binary)
        return probe_find(site->probed, TRACE_AT_ENTRY, 0);
    probe = probe_find(site->probed, TRACE_AT_ENTER_HOOK, event->hook - probed_bias(site));
    return probe ? probe : probe_find(site->probed, TRACE_AT_ENTER_HOOK, 0);
}

/* __return__ is also called before a tail call, when there is no result yet. */
INTERNAL bool exit_is_at_return(const struct frame *frame, const struct event *event)
{
    const uint8_t *code = (const uint8_t *)event->hook;
    return event->is_exit && event->binary && event->registers && event->sp == frame->key &&
           code[code[0] == REPEAT_PREFIX] == RETURN_OPCODE;
}

/* NULL if an exception is leaving the call. */
INTERNAL const struct trace_probe *probe_of_exit(const struct frame *frame,
                                                 const struct event *event)
{
    const struct site *site = frame->site;
    if (exit_is_at_return(frame, event))
        return probe_find(site->probed, TRACE_AT_RETURN, 0);
    if (!event->is_exit || event->binary || event->function != site->function || site->host ||
        event->hook == event->call)
        return probe_find(site->probed, TRACE_AT_EXIT_HOOK, 0);
    return probe_find(site->probed, TRACE_AT_EXIT_HOOK, event->hook - probed_bias(site));
}

INTERNAL bool arguments_take(struct thread *thread, const struct site *site,
                             const struct trace_probe *probe, const struct event *event,
                             bool guarded)
{
    uint32_t words;
    if (thread->taken)
        thread->taken->used = 0;
    if (!probe || thread->totals || keeps_totals())
        return true;
    if (!guarded && (!thread->taken || probe->reads_memory || !thread_is_open(thread)))
        return false;
    if (!thread->taken) {
        lock();
        thread->taken = memory_need(NULL, 0, sizeof *thread->taken);
        unlock();
    }
    if (!thread->taken)
        return true;
    values_take(thread->taken, probe, event->registers, probed_bias(site));
    words = thread->taken->used + probe->values.count + OTHER_OBSERVERS_WORDS;
    return guarded || events_have_room(thread, words);
}

INTERNAL void arguments_record(struct thread *thread, struct event *event)
{
    struct taken_values *taken = thread->taken;
    uint32_t at, length;
    if (!taken || !frame_is_recorded(thread->top))
        return;
    for (at = 0; at < taken->used && !thread->totals; at += length) {
        length = 1 + (taken->words[at] + 3) / 4;
        events_operation(thread, TRACE_OP_ARGUMENT, &taken->words[at], length, event->time);
    }
    taken->used = 0;
}

INTERNAL bool arguments_before_enter(struct thread *thread, struct event *event, bool guarded)
{
    return arguments_take(thread, event->site, probe_of_enter(event), event, guarded);
}

INTERNAL void arguments_after_enter(struct thread *thread, struct event *event)
{
    arguments_record(thread, event);
    if (event->site->probed->has_result && frame_is_recorded(thread->top))
        thread->top->flags |= FRAME_PROBED;
}

INTERNAL bool arguments_before_exit(struct thread *thread, struct event *event, bool guarded)
{
    return arguments_take(thread, thread->top->site, probe_of_exit(thread->top, event), event,
                          guarded);
}

/* In a fork child, the memory is that of the parent's trace. */
INTERNAL void arguments_begin_thread(struct thread *thread)
{
    thread->taken = NULL;
}

INTERNAL void arguments_free_thread(struct thread *thread)
{
    memory_give(thread->taken, sizeof *thread->taken);
}

static const struct observer arguments_observer = {
    .site_flags = SITE_PROBED,
    .frame_flags = FRAME_PROBED,
    .before_enter = arguments_before_enter,
    .after_enter = arguments_after_enter,
    .before_exit = arguments_before_exit,
    .at_exit = arguments_record,
    .begin_thread = arguments_begin_thread,
    .free_thread = arguments_free_thread,
};

#endif
