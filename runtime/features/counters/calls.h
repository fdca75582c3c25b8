/* Counting single calls. A counted site and its frames keep off the fast path; the meter is sampled
 * before their events are recorded. A call whose two samples cannot be compared, or that never
 * returns, has no counts. */
#ifndef CALLSIGHT_FEATURES_COUNTERS_CALLS_H
#define CALLSIGHT_FEATURES_COUNTERS_CALLS_H

#include "../../core/observer.h"
#include "../../core/sites.h"
#include "meter.h"

enum {
    COUNTER_WORDS = 2 * TRACE_COUNTER_SLOTS,
    COUNTER_JUDGED_EVERY = 64, /* calls */
    COUNTER_LEAST_READS = 20   /* `min auto`: a call must take this many times its two reads */
};

/* An open call, in the list of its stack. */
struct counted_call {
    struct counted_call *outer;
    size_t depth;
    uint32_t epoch;
    uint64_t time;
    uint64_t start[TRACE_COUNTER_SLOTS]; /* while it is suspended: minus its counts so far */
    uint64_t inner[TRACE_COUNTER_SLOTS]; /* of the counted calls inside it */
};

/* What one thread knows of one function. */
struct counter_tally {
    uint64_t calls, ticks;
    struct trace_counter_totals *totals;
};

HOT struct counter_tally *counter_tally_of(const struct thread *thread, const struct site *site)
{
    return &thread->meter->tallies[site->counted->index];
}

HOT bool counter_tally_is_ready(const struct thread *thread, const struct site *site)
{
    return !thread->totals || counter_tally_of(thread, site)->totals;
}

HOT size_t counter_tallies_size(void)
{
    return PROCESS->counters->function_count * sizeof(struct counter_tally);
}

/* The mean time of a call without its reads, if that is too short to count; else UINT64_MAX. */
INTERNAL uint64_t counter_short_mean(const struct counter_tally *tally)
{
    const struct counters *counters = PROCESS->counters;
    uint64_t reads_ns = 2 * counters->read_ns, mean;
    if (!tally->calls || tally->calls % COUNTER_JUDGED_EVERY || !PROCESS->ticks_per_ms)
        return UINT64_MAX;
    mean = tally->ticks / tally->calls;
    mean = mean < UINT64_MAX / 1000000 ? mean * 1000000 / PROCESS->ticks_per_ms : UINT64_MAX;
    mean = mean > reads_ns ? mean - reads_ns : 0;
    return mean < (counters->has_min ? counters->min_ns : COUNTER_LEAST_READS * reads_ns)
               ? mean
               : UINT64_MAX;
}

/* Gives a function back to the fast path, in all threads. Needs the lock. */
INTERNAL void counter_give_up(const struct site *short_site, uint64_t mean_ns)
{
    struct counted_function *function = short_site->counted;
    struct site *site;
    if (function->is_too_short)
        return;
    function->is_too_short = true;
    counter_notice(TRACE_FACT_NOTICE, TRACE_NOTICE_COUNTER_SKIPPED, short_site->id, mean_ns, "");
    for (site = IMAGE->newest_site; site; site = site->older)
        if (site->counted == function) {
            __atomic_fetch_and(&site->flags, ~(uint32_t)SITE_COUNTED, __ATOMIC_RELAXED);
            PUBLISH(site->word, site_word(site));
        }
}

/* A paused meter without a group, or NULL. Needs the lock. */
INTERNAL struct meter *meter_create(void)
{
    struct meter *meter = memory_need(NULL, 0, sizeof *meter);
    if (!meter || (meter->tallies = memory_need(NULL, 0, counter_tallies_size())) == NULL)
        return NULL;
    meter->is_paused = true;
    return meter;
}

/* Makes all that a counted call needs. Needs the lock. */
INTERNAL void counters_prepare(struct thread *thread, const struct site *site)
{
    struct perf_reading reading;
    struct meter *meter = thread->meter ? thread->meter : (thread->meter = meter_create());
    uint64_t mean_ns;
    if (!meter)
        return;
    mean_ns = counter_short_mean(counter_tally_of(thread, site));
    if (mean_ns != UINT64_MAX)
        counter_give_up(site, mean_ns);
    if (!meter->spare_calls)
        meter->spare_calls = memory_need(NULL, 0, sizeof *meter->spare_calls);
    /* A vfork child has its parent's memory, and must leave the parent's group there. */
    if (!meter_read(meter, &reading) && current_tid() == thread->tid)
        meter_open(meter);
}

/* A signal handler's waiting event is too late for a sample. */
HOT bool enter_is_counted(const struct thread *thread, const struct event *event)
{
    return !event->replayed && !event->site->counted->is_too_short &&
           !(thread->meter && thread->meter->is_unusable);
}

/* Before a counted enter is recorded. False if it needs a guard. */
INTERNAL bool counters_before_enter(struct thread *thread, struct event *event, bool guarded)
{
    const struct site *site = event->site;
    if (!enter_is_counted(thread, event))
        return true;
    if (guarded) {
        lock();
        counters_prepare(thread, site);
        unlock();
        return true;
    }
    return thread->meter && thread->meter->spare_calls && counter_tally_is_ready(thread, site) &&
           counter_short_mean(counter_tally_of(thread, site)) == UINT64_MAX &&
           meter_sample(thread->meter);
}

/* Takes the innermost call off the current stack's list. `counts` go to the one around it. */
INTERNAL void counted_call_end(struct thread *thread, const uint64_t *counts)
{
    struct meter *meter = thread->meter;
    struct counted_call *call = thread->stack->counted, *outer;
    int slot;
    thread->stack->counted = call->outer;
    SIGNAL_FENCE();
    outer = call->outer ? call->outer : thread->own.counted;
    if (outer)
        EACH_SLOT(slot)
            outer->inner[slot] += counts[slot];
    call->outer = meter->spare_calls;
    SIGNAL_FENCE();
    meter->spare_calls = call;
    meter->open_calls--;
}

/* Forgets the counted calls above a frame of the current stack. */
INTERNAL void counters_abandon(struct thread *thread, const struct frame *survivor)
{
    struct stack *stack = thread->stack;
    while (stack->counted && stack->counted->depth > (size_t)(survivor - stack->frames))
        counted_call_end(thread, stack->counted->inner);
}

/* Takes the lock in summary and tree modes. */
INTERNAL bool counter_tally_prepare(struct thread *thread, const struct site *site)
{
    struct counter_tally *tally = counter_tally_of(thread, site);
    if (!counter_tally_is_ready(thread, site)) {
        lock();
        tally->totals =
            record_begin(&thread->totals->records, TRACE_TOTALS_COUNTERS, sizeof *tally->totals);
        if (tally->totals) {
            tally->totals->site = site->id;
            record_commit(thread->totals->records, &tally->totals->record);
        }
        unlock();
    }
    return counter_tally_is_ready(thread, site);
}

/* After a counted enter has been recorded. */
INTERNAL void counters_enter(struct thread *thread, struct event *event)
{
    struct meter *meter = thread->meter;
    struct frame *frame = thread->top;
    struct counted_call *call;
    int slot;
    if (!meter || !meter->spare_calls || (frame->flags & FRAME_SILENT) || event->replayed ||
        frame->site->counted->is_too_short || !counter_tally_prepare(thread, frame->site))
        return;
    counters_abandon(thread, frame - 1);
    call = meter->spare_calls;
    meter->spare_calls = call->outer;
    meter->open_calls++;
    SIGNAL_FENCE();
    call->outer = thread->stack->counted;
    call->depth = (size_t)(frame - thread->stack->frames);
    call->epoch = meter->epoch;
    call->time = event->time;
    EACH_SLOT(slot) {
        call->start[slot] = meter->now[slot];
        call->inner[slot] = 0;
    }
    SIGNAL_FENCE();
    thread->stack->counted = call;
    frame->flags |= FRAME_COUNTED;
}

/* Before the exit of a counted frame is timed. False if it needs a guard. */
INTERNAL bool counters_before_exit(struct thread *thread, struct event *event, bool guarded)
{
    if (event->replayed)
        thread->meter->epoch++;
    if (guarded)
        return true;
    return counter_tally_is_ready(thread, thread->top->site) &&
           (thread->totals || events_have_room(thread, COUNTER_WORDS + 2 * EVENT_MOST_WORDS)) &&
           meter_sample(thread->meter);
}

INTERNAL void counters_record(struct thread *thread, const uint64_t *counts, uint64_t time)
{
    struct trace_counter_totals *totals = counter_tally_of(thread, thread->top->site)->totals;
    const uint64_t *inner = thread->stack->counted->inner;
    uint32_t words[COUNTER_WORDS];
    size_t slot;
    if (!thread->totals) {
        EACH_SLOT(slot) {
            words[2 * slot] = (uint32_t)counts[slot];
            words[2 * slot + 1] = (uint32_t)(counts[slot] >> 32);
        }
        events_operation(thread, TRACE_OP_COUNTERS, words, 2 * PROCESS->counters->event_count,
                         time);
        return;
    }
    EACH_SLOT(slot) {
        totals->inclusive[slot] += totals_top_is_outermost(thread->totals) ? counts[slot] : 0;
        totals->self[slot] += counts[slot] > inner[slot] ? counts[slot] - inner[slot] : 0;
    }
    totals->counter_calls++;
}

/* Just before the exit of a counted frame is recorded. */
INTERNAL void counters_exit(struct thread *thread, struct event *event)
{
    uint64_t time = event->time;
    struct counter_tally *tally = counter_tally_of(thread, thread->top->site);
    const struct counted_call *call;
    uint64_t counts[TRACE_COUNTER_SLOTS];
    int slot;
    counters_abandon(thread, thread->top);
    call = thread->stack->counted;
    if (!call || call->depth != (size_t)(thread->top - thread->stack->frames))
        return;
    if (call->epoch != thread->meter->epoch || !counter_tally_prepare(thread, thread->top->site)) {
        counted_call_end(thread, call->inner);
        return;
    }
    EACH_SLOT(slot) {
        counts[slot] = thread->meter->now[slot] - call->start[slot];
        counts[slot] = (int64_t)counts[slot] < 0 ? 0 : counts[slot];
    }
    tally->calls++;
    tally->ticks += time > call->time ? time - call->time : 0;
    counters_record(thread, counts, time);
    counted_call_end(thread, counts);
}

/* The calls of a coroutine count only while it runs. The meter is paused. */
INTERNAL void counters_switch(struct thread *thread, const struct stack *next)
{
    struct counted_call *call;
    int slot;
    for (call = thread->stack->id ? thread->stack->counted : NULL; call; call = call->outer)
        EACH_SLOT(slot)
            call->start[slot] -= thread->meter->now[slot];
    for (call = next->id ? next->counted : NULL; call; call = call->outer)
        EACH_SLOT(slot)
            call->start[slot] += thread->meter->now[slot];
}

/* For a thread that goes on in a new trace. */
INTERNAL void counters_begin_thread(struct thread *thread)
{
    struct meter *meter = thread->meter;
    if (!meter)
        return;
    meter_close(meter);
    meter->is_unusable = false;
    memset(meter->tallies, 0, counter_tallies_size());
}

INTERNAL void counters_end_thread(struct thread *thread)
{
    meter_close(thread->meter);
}

INTERNAL void counters_free_thread(struct thread *thread)
{
    struct meter *meter = thread->meter;
    if (!meter)
        return;
    meter_close(meter);
    while (meter->spare_calls) {
        struct counted_call *call = meter->spare_calls;
        meter->spare_calls = call->outer;
        memory_give(call, sizeof *call);
    }
    memory_give(meter->tallies, counter_tallies_size());
    memory_give(meter, sizeof *meter);
}

static const struct observer counters_observer = {
    .site_flags = SITE_COUNTED,
    .frame_flags = FRAME_COUNTED,
    .before_enter = counters_before_enter,
    .after_enter = counters_enter,
    .before_exit = counters_before_exit,
    .at_exit = counters_exit,
    .before_abandon = counters_abandon,
    .before_switch = counters_switch,
    .begin_thread = counters_begin_thread,
    .end_thread = counters_end_thread,
    .free_thread = counters_free_thread,
};

#endif
