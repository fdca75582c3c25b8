/* Zones on the shadow stack. A zone's frame has the key of the frame under it, like an inlined
 * call, and so dies with that frame in a jump.
 *
 * A program may begin and end its zones in functions of its own, which have hooks. Zone and call
 * then overlap, and a trace can only nest. An end waits for the calls above its zone to return.
 * A function that returns from under a zone is remembered as a wrapper: from then on its call ends
 * where the zone begins. */
#ifndef CALLSIGHT_FEATURES_MARKS_ZONE_FRAMES_H
#define CALLSIGHT_FEATURES_MARKS_ZONE_FRAMES_H

#include "../../core/observer.h"
#include "labels.h"

/* Paths under which a thread's table of tallies keeps records that are not a function's. */
#define PATH_OF_VALUES 0xFFFFFFFDU
#define PATH_OF_SERIES 0xFFFFFFFCU

enum {
    ZONES_REACH = 16, /* the most frames that one step carries, ends or looks through */
    ZONES_STEP_WORDS = 2 * ZONES_REACH * (3 + EVENT_MOST_WORDS)
};

/* Whether ZONES_REACH frames can be ended without a guard. */
INTERNAL bool zones_have_room(const struct thread *thread)
{
    return thread_is_open(thread) && (thread->totals || events_have_room(thread, ZONES_STEP_WORDS));
}

INTERNAL struct frame *zone_innermost(const struct thread *thread)
{
    struct frame *frame;
    for (frame = thread->top; !frame_is_base(frame); frame--)
        if ((frame->flags & (FRAME_ZONE | FRAME_ZONE_ENDED)) == FRAME_ZONE)
            return frame;
    return NULL;
}

/* NULL until totals_add_extra. */
INTERNAL void *totals_extra(const struct totals *totals, uint32_t path, const struct site *site)
{
    return tally_slot(totals, path, site)->node;
}

/* A record of values or of a series. Both begin with the id. Takes the lock. */
INTERNAL void totals_add_extra(struct totals *totals, uint32_t path, const struct site *site)
{
    bool is_series = path == PATH_OF_SERIES;
    struct trace_value_totals *record = NULL;
    lock();
    if (totals->tally_count + 2 <= totals->mask / 2 || totals_grow_tallies(totals))
        record =
            record_begin(&totals->records, is_series ? TRACE_TOTALS_SERIES : TRACE_TOTALS_VALUES,
                         is_series ? sizeof(struct trace_series_totals) : sizeof *record);
    if (record) {
        record->site = site->function_id;
        record_commit(totals->records, &record->record);
        tally_add(totals, path, site, &totals->no_function)->node = (void *)record;
    }
    unlock();
}

INTERNAL void events_value(struct thread *thread, uint64_t value)
{
    uint32_t operands[2];
    operands[0] = (uint32_t)value;
    operands[1] = (uint32_t)(value >> 32);
    events_operation(thread, TRACE_OP_VALUE, operands, 2, 0);
}

/* Records the value that the top frame has held until its end. */
INTERNAL void zone_release_value(struct thread *thread, uint64_t time)
{
    struct frame *zone = thread->top;
    struct totals *totals = thread->totals;
    struct trace_value_totals *values;
    zone->flags &= ~(uint32_t)FRAME_HAS_VALUE;
    if (!totals) {
        events_value(thread, zone->value);
    } else if ((values = totals_extra(totals, PATH_OF_VALUES, zone->site)) != NULL) {
        values->calls++;
        values->sum += zone->value;
        values->time += record_time(thread, time) - totals->top->start + totals->top->earlier;
    }
}

/* Records the end of a frame that has only silent ones above it, and leaves it there, silent. */
INTERNAL void frame_end_early(struct thread *thread, struct frame *frame, uint64_t time)
{
    struct frame *top = thread->top;
    if (frame_is_recorded(frame)) {
        thread->top = frame;
        if (frame->flags & FRAME_HAS_VALUE)
            zone_release_value(thread, time);
        record_exit(thread, time);
    }
    frame->flags = (frame->flags | FRAME_SILENT) & ~(uint32_t)FRAME_MUTED;
    SIGNAL_FENCE();
    thread->top = top;
}

/* Ends the zones that have waited for the calls above them. */
INTERNAL void zones_close_ended(struct thread *thread, uint64_t time)
{
    struct frame *frame = thread->top;
    for (; thread->top - frame < ZONES_REACH; frame--) {
        if (frame->flags & FRAME_ZONE_ENDED)
            frame_end_early(thread, frame, time);
        else if (!(frame->flags & FRAME_SILENT))
            break;
    }
    while ((thread->top->flags & FRAME_ZONE_ENDED) && (thread->top->flags & FRAME_SILENT))
        thread->top--;
}

/* The same, for any number of them. Needs a guard. */
INTERNAL void zones_close_all_ended(struct thread *thread)
{
    while (thread->top->flags & FRAME_ZONE_ENDED)
        zones_close_ended(thread, record_last_time(thread));
}

INTERNAL void zone_mark_ended(struct thread *thread, struct frame *zone)
{
    zone->flags |= FRAME_ZONE_ENDED;
    while (zone++ < thread->top)
        zone->flags |= FRAME_OVER_ENDED;
}

/* The place of a function in the list of wrappers, or NULL. Threads may race for a free one: the
 * loser learns again. */
INTERNAL uintptr_t *wrapper_place(uintptr_t function)
{
    uintptr_t *wrappers = PROCESS->labels->wrappers;
    size_t i;
    for (i = 0; i < WRAPPERS_MOST; i++)
        if (LOAD(wrappers[i]) == function)
            return &wrappers[i];
    return NULL;
}

INTERNAL void wrapper_replace(uintptr_t old, uintptr_t function)
{
    uintptr_t *place = wrapper_place(old);
    if (place)
        PUBLISH(*place, function);
}

/* Before a zone begins. Returns whether it begins in a wrapper. */
INTERNAL bool wrappers_end(struct thread *thread, uint64_t time)
{
    struct frame *frame = thread->top;
    for (; thread->top - frame < ZONES_REACH && !(frame->flags & (FRAME_BASE | FRAME_ZONE)) &&
           wrapper_place(frame->site->function);
         frame--) {
        frame_end_early(thread, frame, time);
        frame->flags |= FRAME_WRAPPER;
    }
    if (frame == thread->top)
        return false;
    zones_close_ended(thread, time);
    return true;
}

/* At the end of a zone, by a call that returns to `call`. A function is no wrapper if its zone
 * ends before it returns, or in its tail call. */
INTERNAL void wrappers_correct(struct thread *thread, const struct frame *zone, uintptr_t call)
{
    if (zone[-1].flags & FRAME_WRAPPER)
        wrapper_replace(zone[-1].site->function, 0);
    if (thread->left_zone && thread->left_zone->call == call)
        wrapper_replace(thread->left_zone->function, 0);
    thread->left_zone = NULL;
}

/* Fills the frame above the top. */
HOT void zone_fill(struct thread *thread, struct site *site, uint32_t flags)
{
    struct frame *top = thread->top, *frame = top + 1;
    frame->key = top->key;
    frame->sp = top->sp;
    frame->slot = &site->call;
    frame->site = site;
    frame->flags = flags;
}

/* How many open zones an exit of `frame` comes from under. After a jump they are dead instead. */
INTERNAL size_t zones_above(const struct thread *thread, const struct frame *frame)
{
    const struct frame *above;
    if ((thread->detour & DETOUR_JUMPED) || thread->top - frame > ZONES_REACH)
        return 0;
    for (above = frame + 1; above <= thread->top; above++)
        if (!(above->flags & FRAME_ZONE))
            return 0;
    return (size_t)(thread->top - frame);
}

/* Ends `frame`, and moves the zones above it down. If it is recorded, their calls end with it, and
 * they go on as inherited frames; that needs a guard. */
INTERNAL void zones_carry(struct thread *thread, struct frame *frame, size_t count, uint64_t time)
{
    struct frame zones[ZONES_REACH];
    bool splits = frame_is_recorded(frame);
    size_t i;
    for (i = count; i > 0; i--) {
        uint32_t flags = frame[i].flags;
        if (splits)
            frame_end_early(thread, &frame[i], time);
        zones[i - 1] = frame[i];
        zones[i - 1].flags = splits ? flags & ~(uint32_t)FRAME_HAS_VALUE : flags;
    }
    if (splits && frame_is_recorded(&zones[0])) {
        thread->left_zone = frame->site;
        if (!wrapper_place(frame->site->function))
            wrapper_replace(0, frame->site->function);
        zones[0].site->word = 0;
    }
    thread->top = frame;
    record_exit(thread, time);
    if (splits)
        zones_close_ended(thread, time);
    for (i = 0; i < count; i++) {
        thread->top[1] = zones[i];
        zone_fill(thread, zones[i].site, zones[i].flags);
        if (splits)
            record_inherit(thread, time);
        else
            thread->top++;
    }
}

/* A call that returns from under open zones. */
INTERNAL enum observed_exit zones_take_exit(struct thread *thread, struct place place,
                                            struct event *event, bool guarded)
{
    size_t count = place.stack == thread->stack ? zones_above(thread, place.frame) : 0;
    if (!count)
        return EXIT_NOT_TAKEN;
    if (frame_is_recorded(place.frame) ? !guarded || !cap_admits(true)
                                       : !guarded && !zones_have_room(thread))
        return EXIT_DECLINED;
    zones_carry(thread, place.frame, count, event_time(event));
    zones_close_ended(thread, event_time(event));
    stack_settle(thread);
    return EXIT_TAKEN;
}

INTERNAL bool zones_before_exit(struct thread *thread, struct event *event, bool guarded)
{
    (void)event;
    return guarded || zones_have_room(thread);
}

INTERNAL void zones_after_exit(struct thread *thread, const struct frame *frame,
                               struct event *event)
{
    (void)frame;
    zones_close_ended(thread, event_time(event));
    stack_settle(thread);
}

static const struct observer zones_observer = {
    .frame_flags = FRAME_OVER_ENDED,
    .before_exit = zones_before_exit,
    .after_exit = zones_after_exit,
    .take_exit = zones_take_exit,
    .after_unwinding = zones_close_all_ended,
};

#endif
