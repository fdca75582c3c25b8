/* Which functions stop being timed, and when. The fast path has no part in this.
 *
 * About once a millisecond a thread pays for its events out of a credit, which grows by the
 * budget's share of its time. When that is used up, the thread is watched: its next thousand calls
 * take the slow path, where each function's calls and time are added up. If they are over the
 * budget too, functions are given up, shortest first, until the rest are well within it. Callers
 * become cheaper to time as their callees go, so the watch is repeated until it finds nothing to
 * do.
 *
 * Counting costs something too. So once a process counts, it is thrifty: it leaves half of the
 * budget to timing, and only a quarter to functions that are so short that their own hooks are
 * beyond the budget's share of them. Their times say little in any case.
 *
 * A thread's time includes its sleep, but not its wait for a CPU: else the busier the machine, the
 * more of it the hooks would take. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_POLICY_H
#define CALLSIGHT_FEATURES_GOVERNOR_POLICY_H

#include "../../core/observer.h"
#include "calls.h"

enum {
    FREE_HOOK_MS = 10,   /* of a process, before anything changes over */
    MOST_CREDIT_MS = 10, /* so a burst of calls after a quiet time is timed whole, up to this */
    REAL_COST = TRACE_HOOK_COST_IN_PLACE,
    WATCHED_COST = REAL_COST + 2,
    UNKNOWN_HOOK_PS = 20000,
    THRIFT = 4, /* see above */

    WATCH_CALLS = 1024,
    WATCH_SLOTS = 512,
    MOST_DEBT_MS = 1,
    FEWEST_CALLS_SEEN = 48, /* before a function is given up */
    FAR_OVER = 4,
    PAUSED_FRAMES = 4,
    LONGEST_WATCH_MS = 2 /* of a thread that keeps its CPU and has events */
};

struct watched {
    struct governed *governed;
    uint32_t calls, ended;
    uint64_t ticks; /* of those that have ended */
};

struct watch {
    uint64_t start;
    uint32_t calls, function_count;
    struct watched slots[WATCH_SLOTS];
};

/* What so many hooks cost in a loop. */
INTERNAL uint64_t hooks_ticks(uint64_t count)
{
    uint64_t ns = count * (PROCESS->hook_ps ? PROCESS->hook_ps : UNKNOWN_HOOK_PS) / 1000;
    return ns * PROCESS->ticks_per_ms / 1000000;
}

INTERNAL uint64_t budget_of(uint64_t ticks)
{
    return ticks * SETTINGS->governor.budget / 10000;
}

INTERNAL uint64_t calls_within_budget(uint64_t ticks)
{
    return budget_of(ticks) * 1024 / (hooks_ticks(2 * REAL_COST * 1024) + 1);
}

HOT bool thread_is_watched(const struct thread *thread)
{
    return thread->detour & DETOUR_WATCHED;
}

INTERNAL struct watched *watch_slot(struct watch *watch, const struct governed *governed)
{
    uint32_t at = governed_hash((uintptr_t)governed) % WATCH_SLOTS;
    while (watch->slots[at].governed && watch->slots[at].governed != governed)
        at = (at + 1) % WATCH_SLOTS;
    return &watch->slots[at];
}

HOT bool watch_is_full(const struct watch *watch)
{
    return watch->calls >= WATCH_CALLS || watch->function_count >= WATCH_SLOTS * 3 / 4;
}

INTERNAL void watch_enter(struct thread *thread, struct event *event)
{
    struct watch *watch = thread->governor.watch;
    struct watched *slot;
    if (!thread_is_watched(thread) || !frame_is_recorded(thread->top) || watch_is_full(watch))
        return;
    slot = watch_slot(watch, event->site->governed);
    watch->function_count += !slot->governed;
    watch->calls++;
    slot->governed = event->site->governed;
    slot->calls++;
    thread->top->flags |= FRAME_WATCHED;
    thread->top->value = event->time;
    if (watch_is_full(watch))
        thread->checkup_time = 0;
}

INTERNAL void watch_exit(struct thread *thread, const struct frame *frame, struct event *event)
{
    struct watch *watch = thread->governor.watch;
    struct watched *slot;
    if (!thread_is_watched(thread) || frame->value < watch->start || event->time < frame->value)
        return;
    slot = watch_slot(watch, frame->site->governed);
    if (!slot->governed)
        return;
    slot->ended++;
    slot->ticks += event->time - frame->value;
}

/* Needs the lock. */
INTERNAL void watch_begin(struct thread *thread)
{
    struct watch *watch = thread->governor.watch;
    if (!watch && (watch = thread->governor.watch = memory_take(sizeof *watch)) == NULL)
        return;
    memset(watch, 0, sizeof *watch);
    watch->start = clock_now();
    __atomic_fetch_or(&thread->detour, DETOUR_WATCHED, __ATOMIC_RELAXED);
}

/* Packs the functions that could be given up at the start of the slots, and returns how many. */
INTERNAL size_t watch_gather(struct watch *watch, uint64_t *calls)
{
    size_t count = 0, i;
    for (i = 0; i < WATCH_SLOTS; i++) {
        struct watched slot = watch->slots[i];
        if (!slot.governed || slot.governed->is_always_timed || governed_is_counted(slot.governed))
            continue;
        slot.ticks = slot.ended ? slot.ticks / slot.ended : UINT64_MAX;
        *calls += slot.calls;
        watch->slots[count++] = slot;
    }
    return count;
}

INTERNAL struct watched watch_take_shortest(struct watch *watch, size_t count)
{
    struct watched *shortest = watch->slots, taken;
    size_t i;
    for (i = 1; i < count; i++)
        if (watch->slots[i].ticks < shortest->ticks)
            shortest = &watch->slots[i];
    taken = *shortest;
    *shortest = watch->slots[count - 1];
    return taken;
}

/* A function that is sometimes slow is the kind that people look for, so it stays timed if the
 * budget can be met without it. True if any was found to give up. Needs the lock. */
INTERNAL bool watch_decide(struct watch *watch, uint64_t now)
{
    uint64_t elapsed = now > watch->start ? now - watch->start : 0, calls = 0, spared = 0;
    uint64_t watching = hooks_ticks(2 * WATCHED_COST * (uint64_t)watch->calls);
    uint64_t work = watching < elapsed - elapsed / 8 ? elapsed - watching : elapsed / 8;
    uint64_t allowed = calls_within_budget(work);
    size_t count = watch_gather(watch, &calls);
    uint64_t most = GOVERNOR->counted_count ? allowed / 2 : allowed;
    bool is_over = calls > most, has_found = false;
    /* A flat profile shows each function only a few times a watch, and cannot wait for many. */
    uint32_t weight = calls > FAR_OVER * allowed ? FAR_OVER : 1;
    if (!is_over && !GOVERNOR->counted_count)
        return false;
    for (; count > 0 && calls > allowed / 2 / THRIFT; count--) {
        struct watched next = watch_take_shortest(watch, count);
        struct governed *governed = next.governed;
        bool is_short = next.ended && calls_within_budget(next.ticks) == 0;
        if (!is_short && (!is_over || calls <= (spared ? allowed / 4 : most * 3 / 4)))
            break;
        calls -= next.calls;
        if (governed->has_paused && spared + next.calls <= allowed * 3 / 4) {
            spared += next.calls;
            continue;
        }
        has_found = true;
        if ((governed->calls_seen += weight * next.calls) >= FEWEST_CALLS_SEEN)
            governed_count_from_now(governed);
    }
    return has_found;
}

INTERNAL uint64_t timeval_us(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

/* Whether the thread has been preempted, and has not slept, since this was last asked. If so, the
 * time in which it did not run is set aside. */
INTERNAL bool thread_was_only_preempted(struct thread *thread, uint64_t now)
{
    struct governor_thread *own = &thread->governor;
    struct rusage usage;
    uint64_t cpu_time;
    bool was;
    if (!may_call(SYS_getrusage) || sandbox_has_unseen_filter() ||
        getrusage(RUSAGE_THREAD, &usage) != 0)
        return false;
    cpu_time =
        (timeval_us(usage.ru_utime) + timeval_us(usage.ru_stime)) * (PROCESS->ticks_per_ms / 1000);
    was = usage.ru_nivcsw != own->preemptions && usage.ru_nvcsw == own->sleeps;
    if (was && now + own->cpu_time > own->usage_time + cpu_time)
        own->held_up += now + own->cpu_time - (own->usage_time + cpu_time);
    own->preemptions = usage.ru_nivcsw;
    own->sleeps = usage.ru_nvcsw;
    own->cpu_time = cpu_time;
    own->usage_time = now;
    return was;
}

/* Before an exit under a guard, which is where each exit after a long wait comes. */
INTERNAL void governor_note_pause(struct thread *thread, const struct event *event)
{
    const struct frame *frame = thread->top;
    if (!SETTINGS->governor.is_on || !event->is_exit || !thread_is_open(thread) ||
        event->time < record_last_time(thread) + PROCESS->ticks_per_ms ||
        thread_was_only_preempted(thread, event->time))
        return;
    for (; thread->top - frame < PAUSED_FRAMES && !frame_is_base(frame); frame--)
        if (frame->site->governed)
            frame->site->governed->has_paused = true;
}

/* Pays for the events since the last review, and adds to the debt what the credit does not cover.
 * Needs the lock. */
INTERNAL void thread_pay_for_hooks(struct thread *thread, uint64_t now)
{
    struct governor_thread *own = &thread->governor;
    uint64_t events = (thread->totals ? 2 * thread->totals->open->calls : 0) +
                      (thread->written + thread->used) / EVENT_SIZE;
    uint64_t thrift = GOVERNOR->counted_count ? THRIFT : 1, elapsed = now - own->review_time;
    uint64_t most = MOST_CREDIT_MS * PROCESS->ticks_per_ms / thrift;
    uint64_t cost = events > own->reviewed_events
                        ? hooks_ticks(REAL_COST * (events - own->reviewed_events))
                        : 0;
    elapsed -= own->held_up < elapsed ? own->held_up : elapsed;
    cost = cost < elapsed ? cost : elapsed;
    own->held_up = 0;
    own->reviewed_events = events;
    own->review_time = now;
    if (IMAGE->governor.hook_ticks < FREE_HOOK_MS * PROCESS->ticks_per_ms) {
        IMAGE->governor.hook_ticks += cost;
        if (IMAGE->governor.hook_ticks < FREE_HOOK_MS * PROCESS->ticks_per_ms)
            return;
    }
    own->credit += budget_of(elapsed) / thrift;
    own->debt += cost > own->credit ? cost - own->credit : 0;
    own->credit = cost > own->credit ? 0 : own->credit - cost;
    own->credit = own->credit < most ? own->credit : most;
}

/* A watch that finds nothing doubles the debt that it takes to begin another. Needs the lock. */
INTERNAL void thread_review(struct thread *thread, uint64_t now)
{
    struct governor_thread *own = &thread->governor;
    /* Asking often also keeps a sleep of long ago from making a preemption look like a pause. */
    bool is_held_up = (thread_was_only_preempted(thread, now) || own->held_up) &&
                      now > own->review_time + LONGEST_WATCH_MS * PROCESS->ticks_per_ms;
    thread_pay_for_hooks(thread, now);
    if (thread_is_watched(thread) && is_held_up) {
        watch_begin(thread);
    } else if (thread_is_watched(thread)) {
        __atomic_fetch_and(&thread->detour, ~(uintptr_t)DETOUR_WATCHED, __ATOMIC_RELAXED);
        if (watch_decide(own->watch, now))
            own->debt_allowed = 0;
        else if (own->debt_allowed < MOST_DEBT_MS * PROCESS->ticks_per_ms)
            own->debt_allowed = 2 * own->debt_allowed + PROCESS->ticks_per_ms / 16;
    }
    if (own->debt > own->debt_allowed) {
        own->debt = 0;
        watch_begin(thread);
    }
    hook_calls_settle();
}

/* Under TRACE_OVERHEAD_SEED: gives up the function of some open call, and comes back soon. Needs
 * the lock. */
INTERNAL void thread_review_at_random(struct thread *thread, uint64_t now)
{
    uint64_t *state = &thread->governor.random;
    const struct frame *frame = thread->top;
    uint32_t random, depth;
    *state = (*state + SETTINGS->governor.seed) * 6364136223846793005U + thread->fact->id;
    random = (uint32_t)(*state >> 32);
    for (depth = random % 3; depth > 0 && !frame_is_base(frame); depth--)
        frame--;
    if (random / 4 % 4 == 0 && frame->site->governed && !frame->site->governed->is_always_timed)
        governed_count_from_now(frame->site->governed);
    if (random / 16 % 2 == 0)
        hook_calls_settle();
    thread->checkup_time = now + PROCESS->ticks_per_ms * (random / 32 % 64) / 1024;
}

/* After each event under a guard. It sees to it that there is one about every millisecond. */
INTERNAL void governor_attend(struct thread *thread, uint64_t now)
{
    const struct governor_thread *own = &thread->governor;
    uint64_t due = own->review_time + PROCESS->ticks_per_ms / 2;
    if (!SETTINGS->governor.is_on || !now || !thread_is_open(thread) || !is_recording())
        return;
    lock();
    if (SETTINGS->governor.seed)
        thread_review_at_random(thread, now);
    else if (now >= due ||
             (now >= own->review_time && thread_is_watched(thread) && watch_is_full(own->watch)))
        thread_review(thread, now);
    unlock();
    if (thread->checkup_time > now + PROCESS->ticks_per_ms)
        thread->checkup_time = now + PROCESS->ticks_per_ms;
}

INTERNAL void governor_begin_thread(struct thread *thread)
{
    struct governor_thread *own = &thread->governor;
    cell_clear(thread);
    own->counts = NULL;
    own->has_deferred_hooks = own->counts_outside_calls = false;
    own->changes_seen = GOVERNOR->counted_count;
    own->review_time = own->usage_time = clock_now();
    own->preemptions = own->sleeps = 0;
    own->cpu_time = own->held_up = 0;
    own->reviewed_events = own->credit = own->debt = own->debt_allowed = 0;
}

INTERNAL void governor_free_thread(struct thread *thread)
{
    counts_free(thread);
    memory_give(thread->governor.watch, sizeof(struct watch));
}

static const struct observer governor_observer = {.site_flags = SITE_GOVERNED,
                                                  .frame_flags = FRAME_WATCHED,
                                                  .after_enter = watch_enter,
                                                  .after_exit = watch_exit,
                                                  .begin_thread = governor_begin_thread,
                                                  .free_thread = governor_free_thread};

#endif
