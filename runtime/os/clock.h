/* The clock, and the anchors that turn its ticks into nanoseconds. */
#ifndef CALLSIGHT_OS_CLOCK_H
#define CALLSIGHT_OS_CLOCK_H

#include "../core/state.h"
#include "machine.h"

INTERNAL uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    if (UNLIKELY(PROCESS && SETTINGS->clock_frozen_at))
        return SETTINGS->clock_frozen_at;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

HOT uint64_t clock_now(void)
{
    if (SETTINGS->clock == TRACE_CLOCK_CYCLES)
        return machine_cycles();
    return clock_ns(SETTINGS->clock == TRACE_CLOCK_RAW ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC);
}

/* The tightest of a few tries, since any one may be preempted. */
INTERNAL struct trace_anchor clock_anchor(void)
{
    struct trace_anchor best = {0, 0};
    uint64_t best_spread = UINT64_MAX;
    int tries;
    if (SETTINGS->clock == TRACE_CLOCK_MONOTONIC) {
        best.ticks = best.ns = clock_now();
        return best;
    }
    for (tries = 0; tries < 3; tries++) {
        uint64_t before = clock_now();
        uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t spread = clock_now() - before;
        if (spread <= best_spread) {
            best_spread = spread;
            best.ticks = before + spread / 2;
            best.ns = ns;
        }
    }
    return best;
}

/* Needs the lock. */
INTERNAL void clock_renew_anchor(void)
{
    struct trace_process *fact = IMAGE->fact;
    uint32_t index = fact->latest_index ^ 1;
    if (SETTINGS->clock_frozen_at)
        return;
    fact->latest[index] = clock_anchor();
    PUBLISH(fact->latest_index, index);
}

/* From now on no clock is read, and time stands still. Needs the lock. */
INTERNAL __attribute__((unused)) void clock_freeze(void)
{
    SETTINGS->clock_frozen_at = clock_now();
    SETTINGS->clock = TRACE_CLOCK_RAW;
}

/* When something that began at `start` will be a quarter older than it is `now`. */
INTERNAL uint64_t clock_next_checkup(uint64_t start, uint64_t now)
{
    uint64_t wait = now > start ? (now - start) / 4 : 0;
    uint64_t least = PROCESS->ticks_per_ms / 16;
    return now + (wait > least ? wait : least);
}

#endif
