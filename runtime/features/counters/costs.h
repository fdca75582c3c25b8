/* Measuring what counting costs: the time of a read, and the counts of a call that does nothing. */
#ifndef CALLSIGHT_FEATURES_COUNTERS_COSTS_H
#define CALLSIGHT_FEATURES_COUNTERS_COSTS_H

#include "../../core/follow.h"

enum {
    COUNTER_COST_ROUNDS = 64
};

/* What follow.h does between the two samples of a call. False if it cannot be measured. */
INTERNAL bool counters_rehearse(struct thread *thread, struct event *event, uint64_t *counts)
{
    struct meter *meter = thread->meter;
    uint32_t epoch = meter->epoch;
    int slot;
    thread->used = 0;
    thread->top = thread->own.frames;
    meter_sample(meter);
    EACH_SLOT(slot)
        counts[slot] = meter->now[slot];
    frame_fill(thread, event, 0);
    record_enter(thread, thread->time);
    stack_settle(thread);
    if (!place_exit(thread, event).frame || !meter_sample(meter))
        return false;
    EACH_SLOT(slot)
        counts[slot] = meter->now[slot] - counts[slot];
    return meter->epoch == epoch;
}

INTERNAL void counters_measure(struct counters *counters, struct thread *thread,
                               struct event *event)
{
    uint64_t least[TRACE_COUNTER_SLOTS], counts[TRACE_COUNTER_SLOTS], least_ns = UINT64_MAX;
    int round, slot;
    memset(least, 0xFF, sizeof least);
    for (round = 0; round < COUNTER_COST_ROUNDS; round++) {
        uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        if (!counters_rehearse(thread, event, counts))
            continue;
        ns = clock_ns(CLOCK_MONOTONIC) - ns;
        least_ns = ns < least_ns ? ns : least_ns;
        EACH_SLOT(slot)
            least[slot] = counts[slot] < least[slot] ? counts[slot] : least[slot];
    }
    if (least_ns == UINT64_MAX)
        return;
    counters->read_ns = least_ns / 2;
    EACH_SLOT(slot) {
        struct counter_event *counted = &counters->events[slot];
        counted->own_count = least[slot];
        if (counted->fact) {
            counted->fact->own_count = counted->own_count;
            counted->fact->read_ns = counters->read_ns;
        }
    }
}

/* `thread` and `site` are stand-ins, whose events go nowhere. Needs a guard and the lock. */
INTERNAL void counters_calibrate(struct thread *thread, struct site *site, const uintptr_t *slot)
{
    struct counters *counters = PROCESS->counters;
    struct meter meter;
    struct event event;
    if (!counters || counters->is_other_build)
        return;
    memset(&meter, 0, sizeof meter);
    memset(&event, 0, sizeof event);
    event.site = site;
    event.function = site->function;
    event.call = site->call;
    event.hook = site->hook;
    event.slot = slot;
    event.key = event.sp = (uintptr_t)slot;
    thread->meter = &meter;
    meter_open(&meter);
    if (!meter.is_unusable)
        counters_measure(counters, thread, &event);
    meter_close(&meter);
    thread->meter = NULL;
}

#endif
