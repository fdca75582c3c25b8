/* Beginning, describing and ending a zone. `sp` and `call` are as in marking_begin. */
#ifndef CALLSIGHT_FEATURES_MARKS_ZONES_H
#define CALLSIGHT_FEATURES_MARKS_ZONES_H

#include "../../hooks/fast.h"
#include "marking.h"

#define CALLER CALLER_SP(), (uintptr_t)__builtin_return_address(0)
#define COLOR_MASK 0xFFFFFFU

/* Whether code at `sp` runs under the top frame, and on its stack. */
HOT bool zone_is_in_place(const struct thread *thread, uintptr_t sp)
{
    return LIKELY(sp <= thread->top->key) &&
           (LIKELY(sp >= thread->floor) || !thread->coroutine_count) &&
           LIKELY(!local_get(LOCAL_UNSEEN_ZONES));
}

/* The calling thread, marked busy, if all is ready for the fast path. */
HOT struct thread *zone_fast_thread(uintptr_t sp)
{
    return LIKELY(LOAD(callsight_copy.state) == COPY_ON && is_recording()) ? fast_begin(sp) : NULL;
}

HOT bool zone_begin_fast(struct thread *thread, struct label *label, uintptr_t sp)
{
    const uint32_t ordinary = FRAME_BASE | FRAME_ZONE | FRAME_INHERITED | FRAME_HAS_VALUE;
    struct frame *top = thread->top;
    struct site *site = &label->site;
    if (UNLIKELY(!label_is_stored(label) || !site->word || top == thread->last_frame ||
                 (top->flags & ~ordinary) || !zone_is_in_place(thread, sp) ||
                 !frame_slot_is_intact(top)))
        return false;
    zone_fill(thread, site, FRAME_ZONE);
    if (LIKELY(!thread->totals))
        return fast_write(thread, site->word, top + 1);
    if (SETTINGS->mode != TRACE_MODE_SUMMARY)
        return fast_count_enter(thread, site, TRACE_MODE_TREE);
    return fast_count_enter(thread, site, TRACE_MODE_SUMMARY);
}

HOT bool zone_end_fast(struct thread *thread, uintptr_t sp)
{
    const struct frame *top = thread->top;
    uint64_t now;
    if (UNLIKELY(top->flags != FRAME_ZONE || !top->site->word || !zone_is_in_place(thread, sp)))
        return false;
    if (LIKELY(!thread->totals))
        return fast_write(thread, 0, thread->top - 1);
    now = machine_cycles();
    if (UNLIKELY(now - thread->totals->open->time > FAST_PAUSE))
        return false;
    if (SETTINGS->mode != TRACE_MODE_SUMMARY)
        totals_end(thread->totals, now, true, SCOPE_TREE);
    else
        totals_end(thread->totals, now, true, SCOPE_SUMMARY);
    SIGNAL_FENCE();
    thread->top--;
    return true;
}

INTERNAL bool marking_admits(struct marking *marking)
{
    return cap_admits(marking->guarded) || (marking_guard(marking) && cap_admits(true));
}

INTERNAL bool zone_enter(struct marking *marking, struct label *label)
{
    struct thread *thread = marking->thread;
    struct site *site = &label->site;
    uint32_t flags;
    if (!marking_store_label(marking, label) || !marking_make_room_for_frame(marking))
        return false;
    if (wrapper_place(thread->top->site->function) && !frame_is_base(thread->top)) {
        if (!marking_guard_unless(marking, zones_have_room(thread)))
            return false;
        if (wrappers_end(thread, clock_now()))
            site->word = 0;
    }
    flags = filter_frame_flags(thread, site, thread->top);
    if (!(flags & FRAME_SILENT)) {
        if (!marking_guard_unless(marking, record_is_ready(thread, site)) ||
            !marking_admits(marking))
            return false;
        /* The time that it takes to empty a buffer is no part of a zone that has yet to begin. */
        if (marking->guarded && thread_is_open(thread) && !thread->totals)
            events_reserve(thread, EVENT_MOST_WORDS);
        marking->event.time = clock_now();
    }
    zone_fill(thread, site, flags | FRAME_ZONE | (thread->top->flags & FRAME_ON_SIGNAL_STACK));
    record_enter(thread, marking->event.time);
    return true;
}

OUT_OF_LINE void zone_begin_slowly(struct label *label, uintptr_t sp, uintptr_t call)
{
    struct marking marking;
    if (!marking_begin(&marking, sp, call) || !label || !zone_enter(&marking, label))
        unseen_zones_add(1);
    marking_end(&marking);
}

/* Without a label the zone is not recorded, but still has its end. The runtime must be on. */
HOT void zone_begin(struct label *label, uintptr_t sp, uintptr_t call)
{
    uint32_t gate = LOAD(callsight_copy.unforked->gate);
    struct thread *thread;
    if (gate > GATE_RECORDING) {
        unseen_zones_add(1);
        return;
    }
    thread = LIKELY(gate == GATE_RECORDING && label) ? fast_begin(sp) : NULL;
    if (UNLIKELY(!thread || !fast_end(thread, sp, zone_begin_fast(thread, label, sp))))
        zone_begin_slowly(label, sp, call);
}

INTERNAL void zone_leave(struct marking *marking)
{
    struct thread *thread = marking->thread;
    struct frame *zone = zone_innermost(thread);
    uint64_t time = marking_time(marking);
    if (!zone) {
        /* On demand, it may have begun before the viewer came. */
        if (!SETTINGS->on_demand && marking_reserve(marking, 0))
            thread->fact->unbalanced_ends++;
        return;
    }
    if (frame_is_recorded(zone))
        wrappers_correct(thread, zone, marking->event.call);
    zone_mark_ended(thread, zone);
    if (marking_guard_unless(marking, zones_have_room(thread) || !thread_is_open(thread)) &&
        (!frame_is_recorded(zone) || marking_admits(marking)))
        zones_close_ended(thread, time);
}

/* While nothing records, the end of a zone that was recorded is only noted on its frame. */
OUT_OF_LINE void zone_end_unseen(void)
{
    struct thread *thread = this_thread;
    struct frame *zone;
    if (local_get(LOCAL_UNSEEN_ZONES))
        unseen_zones_add(-1);
    else if (thread && !thread->busy && (zone = zone_innermost(thread)) != NULL)
        zone_mark_ended(thread, zone);
}

OUT_OF_LINE void zone_end_slowly(uintptr_t sp, uintptr_t call)
{
    struct marking marking;
    if (marking_begin(&marking, sp, call))
        zone_leave(&marking);
    else
        zone_end_unseen();
    marking_end(&marking);
}

/* The runtime must be on. */
HOT void zone_end(uintptr_t sp, uintptr_t call)
{
    uint32_t gate = LOAD(callsight_copy.unforked->gate);
    struct thread *thread;
    if (gate > GATE_RECORDING) {
        if (LIKELY(local_get(LOCAL_UNSEEN_ZONES)))
            unseen_zones_add(-1);
        else
            zone_end_unseen();
        return;
    }
    thread = LIKELY(gate == GATE_RECORDING) ? fast_begin(sp) : NULL;
    if (UNLIKELY(!thread || !fast_end(thread, sp, zone_end_fast(thread, sp))))
        zone_end_slowly(sp, call);
}

/* Like marking_begin, but gives the innermost zone, if that is recorded. */
INTERNAL struct frame *marking_begin_in_zone(struct marking *marking, uintptr_t sp, uintptr_t call)
{
    struct frame *zone = marking_begin(marking, sp, call) ? zone_innermost(marking->thread) : NULL;
    return zone && frame_is_recorded(zone) ? zone : NULL;
}

/* A frame holds its value while a call is above it, and for totals, which need its duration. */
INTERNAL void zone_hold_value(struct frame *zone, uint64_t value)
{
    zone->value = value + (zone->flags & FRAME_HAS_VALUE ? zone->value : 0);
    zone->flags |= FRAME_HAS_VALUE;
}

OUT_OF_LINE void zone_add_value(uint64_t value, uintptr_t sp, uintptr_t call)
{
    struct marking marking;
    struct frame *zone = marking_begin_in_zone(&marking, sp, call);
    struct thread *thread = marking.thread;
    if (zone && (thread->totals || zone != thread->top)) {
        if (!thread->totals || marking_totals(&marking, PATH_OF_VALUES, zone->site))
            zone_hold_value(zone, value);
    } else if (zone && marking_reserve(&marking, 2)) {
        events_value(thread, value);
    }
    marking_end(&marking);
}

OUT_OF_LINE void zone_set_color(uint32_t color, uintptr_t sp, uintptr_t call)
{
    struct marking marking;
    color &= COLOR_MASK;
    if (marking_begin_in_zone(&marking, sp, call) && !marking.thread->totals &&
        marking_reserve(&marking, 1))
        events_operation(marking.thread, TRACE_OP_COLOR, &color, 1, 0);
    marking_end(&marking);
}

/* `type` is that of a text or a name. */
OUT_OF_LINE void zone_add_text(enum trace_operation type, const char *text, size_t size,
                               uintptr_t sp, uintptr_t call)
{
    struct marking marking;
    if (marking_begin_in_zone(&marking, sp, call))
        marking_write_text(&marking, type, 0, clip_text(text, size, TRACE_TEXT_MAX));
    marking_end(&marking);
}

/* The label of a location whose strings have sizes, or SIZE_UNTIL_NUL. */
INTERNAL struct label *zone_label(const char *const *fields, const size_t *sizes, uint32_t line,
                                  uint32_t color)
{
    struct label_key key;
    size_t i;
    key.kind = LABEL_ZONE;
    key.line = line;
    key.color = color & COLOR_MASK;
    for (i = 0; i < LABEL_FIELDS; i++)
        key.fields[i] = clip_text(fields[i], sizes[i], NAME_MOST);
    if (!key.fields[0].size && !key.fields[1].size)
        key.fields[0] = clip_text("(unnamed zone)", SIZE_UNTIL_NUL, NAME_MOST);
    return label_intern(&key);
}

OUT_OF_LINE struct label *zone_label_at(const char *name, const char *function, const char *file,
                                        uint32_t line, uint32_t color)
{
    static const size_t sizes[LABEL_FIELDS] = {SIZE_UNTIL_NUL, SIZE_UNTIL_NUL, SIZE_UNTIL_NUL};
    const char *fields[LABEL_FIELDS];
    fields[0] = name;
    fields[1] = function;
    fields[2] = file;
    return zone_label(fields, sizes, line, color);
}

/* Laid out as Tracy's. */
struct location {
    const char *name, *function, *file;
    uint32_t line, color;
};

HOT struct label **location_slot(struct labels *labels, const void *address)
{
    uint32_t hash = (uint32_t)((uintptr_t)address) * 0x9E3779B1U;
    return &labels->by_location[hash >> (32 - LOCATION_CACHE_BITS)];
}

/* An address proves nothing once code is reloaded or a buffer reused, so the name is read again. */
HOT bool location_matches(const struct location *location, const struct label *label)
{
    const char *name = location->name ? location->name : location->function;
    const char *known = label->text + !location->name;
    if (UNLIKELY(label->key.line != location->line || label->key.color != location->color ||
                 LOAD(label->seen_function) != location->function ||
                 LOAD(label->seen_file) != location->file || !name))
        return false;
    return strcmp(name, known) == 0 && (location->name || !label->text[0]);
}

OUT_OF_LINE struct label *location_learn(const struct location *location, const void *address)
{
    struct label *label = zone_label_at(location->name, location->function, location->file,
                                        location->line, location->color);
    if (label) {
        PUBLISH(label->seen_function, location->function);
        PUBLISH(label->seen_file, location->file);
        PUBLISH(*location_slot(PROCESS->labels, address), label);
    }
    return label;
}

/* `address` is one that tends to come with these fields. */
HOT struct label *location_label(const struct location *location, const void *address)
{
    struct labels *labels = LOAD(PROCESS->labels);
    struct label *label = LIKELY(labels) ? LOAD(*location_slot(labels, address)) : NULL;
    return LIKELY(label && location_matches(location, label)) ? label
                                                              : location_learn(location, address);
}

HOT void zone_begin_at(const char *name, const char *function, const char *file, uint32_t line,
                       uint32_t color, uintptr_t sp, uintptr_t call)
{
    struct location location;
    location.name = name;
    location.function = function;
    location.file = file;
    location.line = line;
    location.color = color;
    if (marks_are_on())
        zone_begin(marks_are_wanted() ? location_label(&location, name ? name : function) : NULL,
                   sp, call);
}

#endif
