/* Measuring what a hook costs, for `--subtract-overhead` and `tune`. */
#ifndef CALLSIGHT_CORE_CALIBRATE_H
#define CALLSIGHT_CORE_CALIBRATE_H

#include "../features/counters/costs.h"
#include "../hooks/bodies.h"

enum {
    CALIBRATION_CALLS = 128,
    CALIBRATION_ROUNDS = 32,
    CROWDED_PERCENT = 140
};

/* A thread, a site and a machine stack for calls that never happened. */
struct rehearsal {
    struct thread thread;
    struct site site;
    struct frame frames[2];
    uintptr_t slot;
};

INTERNAL void rehearsal_prepare(struct rehearsal *rehearsal)
{
    struct thread *thread = &rehearsal->thread;
    struct site *site = &rehearsal->site;
    site->match = site->hook = site->function = (uintptr_t)site;
    site->call = rehearsal->slot = (uintptr_t)rehearsal;
    site->word = 1U << TRACE_DELTA_BITS;
    thread->own.top = thread->own.frames = rehearsal->frames;
    thread->own.capacity = COUNT_OF(rehearsal->frames);
    stack_place(&thread->own, 0, UINTPTR_MAX);
    stack_make_current(thread, &thread->own);
    thread->chunk = (struct trace_chunk *)PROCESS->scratch;
    thread->limit = chunk_capacity(thread->chunk);
    site_insert(site);
}

/* The nanoseconds of one round. */
INTERNAL uint64_t rehearsal_run(struct rehearsal *rehearsal)
{
    const struct site *site = &rehearsal->site;
    uintptr_t sp = (uintptr_t)&rehearsal->slot;
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    int i;
    rehearsal->thread.used = 0;
    rehearsal->thread.top = rehearsal->frames;
    rehearsal->thread.time = machine_cycles();
    for (i = 0; i < CALIBRATION_CALLS; i++) {
        source_enter_events(site->function, site->call, site->hook, sp, 0);
        source_exit_events(site->function, site->call, site->hook, sp, 0);
        if (SETTINGS->clock != TRACE_CLOCK_CYCLES)
            rehearsal->thread.name_time = clock_now() ^ clock_now();
    }
    /* An interruption sends the rest of a round to the slow path, which ignores it. */
    if (rehearsal->thread.used != 2 * CALIBRATION_CALLS * EVENT_SIZE)
        return UINT64_MAX;
    return clock_ns(CLOCK_MONOTONIC) - start;
}

/* The shortest times so far, in nanoseconds. */
struct timings {
    uint64_t hooks, clock, issuing, waiting;
};

INTERNAL void read_clock_often(void)
{
    int i;
    for (i = 0; i < 2 * CALIBRATION_CALLS; i++)
        clock_now();
}

INTERNAL void time_again(void (*work)(void), uint64_t *best)
{
    uint64_t ns = clock_ns(CLOCK_MONOTONIC);
    work();
    ns = clock_ns(CLOCK_MONOTONIC) - ns;
    *best = ns < *best ? ns : *best;
}

/* A busy thread on the same core slows the hooks by half, for longer than it is worth waiting but
 * seldom for a whole run. The figure is that of a core of their own, so that runs agree. */
INTERNAL uint64_t hooks_ns_alone(const struct timings *best)
{
    uint64_t alone;
    if (!MACHINE_SHARES_CORES || best->issuing * 100 <= best->waiting * CROWDED_PERCENT)
        return best->hooks;
    alone = best->hooks * best->waiting / best->issuing;
    return alone > best->clock ? alone : best->clock;
}

/* In picoseconds, or 0 if every round was interrupted. */
INTERNAL uint32_t rehearsal_hook_cost(struct rehearsal *rehearsal)
{
    struct timings best = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    int round;
    for (round = 0; round < CALIBRATION_ROUNDS; round++) {
        uint64_t ns = rehearsal_run(rehearsal);
        best.hooks = ns < best.hooks ? ns : best.hooks;
        time_again(read_clock_often, &best.clock);
        time_again(machine_keep_issuing, &best.issuing);
        time_again(machine_keep_waiting, &best.waiting);
    }
    if (best.hooks == UINT64_MAX)
        return 0;
    return (uint32_t)(hooks_ns_alone(&best) * 1000 / 2 / CALIBRATION_CALLS);
}

/* Needs a guard and the lock. */
INTERNAL void calibrate(void)
{
    struct rehearsal *rehearsal = memory_take(sizeof *rehearsal);
    const struct trace_process *fact = IMAGE->fact;
    const struct trace_anchor *latest;
    if (!rehearsal)
        return;
    rehearsal_prepare(rehearsal);
    local_set(LOCAL_THREAD, (uintptr_t)&rehearsal->thread);
    PROCESS->hook_ps = IMAGE->fact->hook_ps = rehearsal_hook_cost(rehearsal);
    local_set(LOCAL_THREAD, 0);
    rehearsal->site.match = 0;
    counters_calibrate(&rehearsal->thread, &rehearsal->site, &rehearsal->slot);
    clock_renew_anchor();
    latest = &fact->latest[fact->latest_index];
    PROCESS->ticks_per_ms =
        (latest->ticks - fact->start.ticks) * 1000000 / (latest->ns - fact->start.ns + 1);
}

#endif
