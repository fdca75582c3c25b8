/* Turns a process's ticks into nanoseconds. No value from a file can make it overflow: times stop
 * growing after about two years. */
#ifndef ENGINE_TRACE_DECODE_CLOCK_H
#define ENGINE_TRACE_DECODE_CLOCK_H

#include "engine/base/memory.h"
#include "engine/base/units.h"

#include <math.h>

#define MAX_DURATION_NS (UINT64_C(1) << 56)
#define MAX_START_NS (UINT64_C(1) << 61)
#define RATE_ONE 4294967296.0

typedef struct {
    uint64_t start_ticks, start_ns; /* one instant, on the process's and the machine's clocks */
    uint64_t start_time;            /* that instant as a time of the trace */
    uint64_t rate;                  /* ns a tick, with 32 bits of fraction */
    uint64_t max_ticks;             /* in MAX_DURATION_NS */
    uint64_t max_short_ticks;       /* whose product with the rate fits 63 bits */
} TickClock;

/* `ticks` take `ns`. A rate that no clock has counts as 1. */
static inline void tick_clock_set_rate(TickClock *clock, uint64_t ticks, uint64_t ns)
{
    double ns_per_tick = ticks ? (double)ns / (double)ticks : 1;
    if (ns_per_tick < 0.01 || ns_per_tick > 1e6)
        ns_per_tick = 1;
    clock->rate = (uint64_t)ceil(ns_per_tick * RATE_ONE);
    clock->max_short_ticks = INT64_MAX / clock->rate;
    clock->max_ticks = (uint64_t)((double)MAX_DURATION_NS / ns_per_tick);
}

static inline uint64_t scale_ticks(uint64_t ticks, uint64_t rate)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)((unsigned __int128)ticks * rate >> 32);
#else
    uint64_t low = (uint32_t)ticks;
    return (ticks >> 32) * rate + low * (rate >> 32) + (low * (uint32_t)rate >> 32);
#endif
}

static inline uint64_t tick_clock_duration(const TickClock *clock, uint64_t ticks)
{
    return scale_ticks(MIN(ticks, clock->max_ticks), clock->rate);
}

static inline uint64_t tick_clock_time(const TickClock *clock, uint64_t ticks)
{
    return clock->start_time +
           tick_clock_duration(clock, subtract_or_zero(ticks, clock->start_ticks));
}

/* The time of the trace at `ns` on the machine's clock. */
static inline uint64_t time_since(uint64_t origin_ns, uint64_t ns)
{
    return MIN(subtract_or_zero(ns, origin_ns), MAX_START_NS);
}

#endif
