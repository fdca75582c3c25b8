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

struct probed_call {
    struct taken_values *taken;
    const struct trace_probe *probe;
    const uint64_t *registers;
    uintptr_t bias;
};

INTERNAL void values_take_for(void *argument)
{
    const struct probed_call *call = argument;
    values_take(call->taken, call->probe, call->registers, call->bias);
}

/* Memory is read under a guard of its own, which has ended before the call's time begins. */
INTERNAL bool arguments_take(struct thread *thread, const struct site *site,
                             const struct trace_probe *probe, const struct event *event,
                             bool guarded)
{
    struct probed_call call;
    uint32_t words;
    if (thread->taken)
        thread->taken->used = 0;
    if (!probe || thread->totals || keeps_totals())
        return true;
    if (!guarded && (!thread->taken || !thread_is_open(thread)))
        return false;
    if (!thread->taken) {
        lock();
        thread->taken = memory_need(NULL, 0, sizeof *thread->taken);
        unlock();
    }
    if (!thread->taken)
        return true;
    call.taken = thread->taken;
    call.probe = probe;
    call.registers = event->registers;
    call.bias = probed_bias(site);
    if (probe->reads_memory && !guarded)
        guard_run(values_take_for, &call);
    else
        values_take_for(&call);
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
    bool is_taken = arguments_take(thread, event->site, probe_of_enter(event), event, guarded);
    if (!guarded)
        event->time = 0; /* the call begins only now */
    return is_taken;
}

INTERNAL void arguments_after_enter(struct thread *thread, struct event *event)
{
    arguments_record(thread, event);
    if (event->site->probed->has_result && frame_is_recorded(thread->top))
        thread->top->flags |= FRAME_PROBED;
}

/* An exit that needs a guard is timed before it. */
INTERNAL bool arguments_before_exit(struct thread *thread, struct event *event, bool guarded)
{
    const struct trace_probe *probe = probe_of_exit(thread->top, event);
    return (guarded || !probe || !probe->reads_memory) &&
           arguments_take(thread, thread->top->site, probe, event, guarded);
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
