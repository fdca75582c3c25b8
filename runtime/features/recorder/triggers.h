/* When a snapshot is taken, and which ones are kept. The thread that fires a trigger saves the
 * snapshot itself, within its hook. */
#ifndef CALLSIGHT_FEATURES_RECORDER_TRIGGERS_H
#define CALLSIGHT_FEATURES_RECORDER_TRIGGERS_H

#include "../../core/observer.h"
#include "snapshot.h"

enum {
    BAR_SHIFT = 8
};

/* The duration of a hit that is no slow call, and so is never replaced. */
#define DURATION_UNBEATABLE UINT64_MAX
#define BAR_UNBEATABLE UINT32_MAX

/* Without a guard: false if a hit would surely not be kept. */
INTERNAL bool trigger_may_keep(uint64_t slow_duration)
{
    uint32_t bar = LOAD(IMAGE->recorder.bar);
    uint64_t armed_ns = SETTINGS->triggers.armed_ns;
    if (bar == BAR_UNBEATABLE || slow_duration >> BAR_SHIFT < bar)
        return false;
    return !armed_ns || clock_ns(CLOCK_MONOTONIC) >= armed_ns;
}

INTERNAL struct kept_snapshot *kept_fastest(const struct recorder *recorder)
{
    struct kept_snapshot *fastest = recorder->kept;
    uint32_t i;
    for (i = 1; i < recorder->kept_count; i++)
        if (recorder->kept[i].duration < fastest->duration)
            fastest = &recorder->kept[i];
    return fastest;
}

INTERNAL uint32_t bar_of(uint64_t duration)
{
    if (duration == DURATION_UNBEATABLE)
        return BAR_UNBEATABLE;
    return duration >> BAR_SHIFT < BAR_UNBEATABLE ? (uint32_t)(duration >> BAR_SHIFT)
                                                  : BAR_UNBEATABLE - 1;
}

/* The rate that was measured at start-up is only roughly right. Needs the lock. */
INTERNAL void clock_renew_rate(void)
{
    const struct trace_process *fact = IMAGE->fact;
    uint64_t ticks, ns;
    clock_renew_anchor();
    ticks = fact->latest[fact->latest_index].ticks - fact->start.ticks;
    ns = fact->latest[fact->latest_index].ns - fact->start.ns + 1;
    PROCESS->ticks_per_ms =
        ticks < UINT64_MAX / 1000000 ? ticks * 1000000 / ns : ticks / (ns / 1000000);
}

INTERNAL uint64_t limit_in_ticks(const struct site *site)
{
    uint64_t ns = SETTINGS->triggers.limits[site->limit].ns, rate = PROCESS->ticks_per_ms;
    return ns / 1000000 * rate + ns % 1000000 * rate / 1000000;
}

/* The place of a hit among those that are kept, or NULL. Needs the lock. */
INTERNAL struct kept_snapshot *trigger_admit(const struct trace_snapshot *hit,
                                             const struct site *site)
{
    const struct trigger_settings *triggers = &SETTINGS->triggers;
    struct recorder *recorder = &IMAGE->recorder;
    struct kept_snapshot *kept;
    bool is_slow = hit->trigger == TRACE_TRIGGER_SLOW;
    clock_renew_rate();
    if (is_slow && hit->duration <= limit_in_ticks(site))
        return NULL;
    if (!recorder->kept &&
        (recorder->kept = memory_need(NULL, 0, triggers->snapshots * sizeof *kept)) == NULL)
        return NULL;
    if (recorder->kept_count < triggers->snapshots)
        kept = &recorder->kept[recorder->kept_count++];
    else if ((kept = kept_fastest(recorder))->duration >= hit->duration)
        return NULL;
    kept->duration = is_slow && triggers->keeps_slowest ? hit->duration : DURATION_UNBEATABLE;
    if (recorder->kept_count == triggers->snapshots)
        PUBLISH(recorder->bar, bar_of(kept_fastest(recorder)->duration));
    return kept;
}

/* Needs a guard. `site` may be NULL. */
INTERNAL void trigger_take(struct thread *thread, struct trace_snapshot *hit,
                           const struct site *site)
{
    struct kept_snapshot *kept;
    bool is_outdone;
    hit->thread = thread->fact ? thread->fact->id : 0;
    hit->site = site ? site->id : 0;
    lock();
    kept = trigger_admit(hit, site);
    unlock();
    if (!kept)
        return;
    snapshot_await_turn();
    lock();
    is_outdone = kept->duration != DURATION_UNBEATABLE && kept->duration > hit->duration;
    unlock();
    if (!is_outdone)
        snapshot_save(hit, kept);
    snapshot_end_turn();
    thread->snapshot_ticks += clock_now() - hit->time;
}

struct firing {
    struct thread *thread;
    struct trace_snapshot hit;
    const struct site *site;
};

/* Like thread_acquire, for a thread that is in its hook already. */
INTERNAL void trigger_take_guarded(void *argument)
{
    struct firing *firing = argument;
    struct thread *thread = firing->thread;
    thread->guarded = true;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (is_recording() && !(thread->detour & DETOUR_FORKED))
        trigger_take(thread, &firing->hit, firing->site);
    thread->guarded = false;
}

OUT_OF_LINE void trigger_fire(struct thread *thread, enum trace_trigger trigger,
                              const struct site *site, uint64_t time, uint64_t duration)
{
    struct firing firing;
    firing.thread = thread;
    firing.site = site;
    firing.hit.trigger = trigger;
    firing.hit.time = time;
    firing.hit.duration = duration;
    if (thread->guarded)
        trigger_take(thread, &firing.hit, site);
    else
        guard_run(trigger_take_guarded, &firing);
}

/* After the enter of a marked site. Time spent on snapshots makes no call slow. */
INTERNAL void trigger_after_enter(struct thread *thread, struct event *event)
{
    uint64_t time = event_time(event);
    struct frame *frame = thread->top;
    if (frame->site->flags & SITE_TIMED) {
        frame->earlier = time - thread->snapshot_ticks;
        frame->flags |= FRAME_TIMED;
    }
    if ((frame->site->flags & SITE_TRIGGERS) && trigger_may_keep(0))
        trigger_fire(thread, TRACE_TRIGGER_FUNCTION, frame->site, time, 0);
}

/* After the exit of a timed frame. */
INTERNAL void trigger_after_exit(struct thread *thread, const struct frame *frame,
                                 struct event *event)
{
    uint64_t time = event_time(event);
    uint64_t start = frame->earlier + thread->snapshot_ticks, limit = limit_in_ticks(frame->site);
    if (time > start + (limit - limit / 16) && !(frame->flags & FRAME_INHERITED) &&
        trigger_may_keep(time - start))
        trigger_fire(thread, TRACE_TRIGGER_SLOW, frame->site, time, time - start);
}

static const struct observer triggers_observer = {
    .site_flags = SITE_TRIGGERS | SITE_TIMED,
    .frame_flags = FRAME_TIMED,
    .after_enter = trigger_after_enter,
    .after_exit = trigger_after_exit,
};

#endif
